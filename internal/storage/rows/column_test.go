package rows

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// value is one entry of a column, held naively.
type value struct {
	null   bool
	number int64
	text   string
}

func drawValue(t *rapid.T, typ Type, nullable bool) value {
	switch {
	case nullable && rapid.Bool().Draw(t, "null"):
		return value{null: true}
	case typ == String:
		return value{text: rapid.StringN(0, 4, -1).Draw(t, "text")}
	}
	return value{number: rapid.Int64().Draw(t, "number")}
}

func appendValue(c *Column, v value) {
	switch {
	case v.null:
		c.AppendNull()
	case c.Type == String:
		c.AppendBytes([]byte(v.text))
	default:
		c.AppendInt(v.number)
	}
}

func drawColumn(t *rapid.T, typ Type) (Column, []value) {
	c, nullable := Column{Type: typ}, rapid.Bool().Draw(t, "nullable")
	values := make([]value, rapid.IntRange(1, 6).Draw(t, "length"))
	for i := range values {
		values[i] = drawValue(t, typ, nullable)
		appendValue(&c, values[i])
	}
	return c, values
}

func valuesOf(c *Column) []value {
	values := make([]value, c.Len())
	for i := range values {
		if values[i].null = c.IsNull(i); c.Type == String {
			values[i].text = string(c.Bytes(i))
		} else {
			values[i].number = c.Ints[i]
		}
	}
	return values
}

func TestColumnAgainstAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := rapid.SampledFrom([]Type{BigInt, String}).Draw(t, "type")
		c := &NewColumns([]Field{{Type: typ}})[0]
		var want []value
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				v := drawValue(t, typ, true)
				appendValue(c, v)
				want = append(want, v)
			},
			"range": func(t *rapid.T) {
				src, values := drawColumn(t, typ)
				from := rapid.IntRange(0, len(values)).Draw(t, "from")
				to := rapid.IntRange(from, len(values)).Draw(t, "to")
				c.AppendRange(&src, from, to)
				want = append(want, values[from:to]...)
			},
			"take": func(t *rapid.T) {
				src, values := drawColumn(t, typ)
				at := rapid.SliceOfN(rapid.Int32Range(0, int32(len(values)-1)), 0, 6).Draw(t, "at")
				Columns{{}, src}.Take(c, 1, at)
				for _, i := range at {
					want = append(want, values[i])
				}
			},
			"reset": func(*rapid.T) {
				c.Reset()
				want = nil
			},
			"": func(t *rapid.T) {
				if len(c.Nulls) != 0 && len(c.Nulls) != c.Len() {
					t.Fatalf("%d null flags for %d values", len(c.Nulls), c.Len())
				}
				if got := valuesOf(c); !slices.Equal(got, want) || (Columns{*c}).Len() != len(want) {
					t.Fatalf("the column holds %v, want %v", got, want)
				}
			},
		})
	})
}

func TestIntegerKeysSortAsTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Int64().Draw(t, "a"), rapid.Int64().Draw(t, "b")
		c := Column{Type: BigInt, Ints: []int64{a, b}}
		if cmp.Compare(c.Key(0), c.Key(1)) != cmp.Compare(a, b) || BigInt.Value(c.Key(0)) != a {
			t.Fatalf("keys %x and %x", c.Key(0), c.Key(1))
		}
	})
}

func TestDoubleKeysSortAsTheirValues(t *testing.T) {
	previous := ""
	for _, f := range []float64{math.Inf(-1), -1e300, -2, -1.5, -5e-324, math.Copysign(0, -1), 0, 5e-324, 1.5, 2, math.Inf(1)} {
		bits := int64(math.Float64bits(f))
		key := Double.Key(bits)
		if key <= previous || Double.Value(key) != bits {
			t.Errorf("%g has the key %x, after %x", f, key, previous)
		}
		previous = key
	}
}

func TestChangesWithoutOpsAreInserts(t *testing.T) {
	if load, batch := (Changes{}), (Changes{Ops: []Op{Update, Delete}}); load.Op(5) != Insert || batch.Op(1) != Delete {
		t.Errorf("got %v and %v, want an insert and a delete", load.Op(5), batch.Op(1))
	}
}

func TestSchemaIndexes(t *testing.T) {
	s := Schema{Fields: make([]Field, 3), Partitioned: true}
	if !slices.Equal(s.All(), []int{0, 1, 2}) || s.PartitionColumn() != 2 {
		t.Errorf("all %v, partition %d", s.All(), s.PartitionColumn())
	}
}

func TestAppendAtOnStringsAroundItsBlock(t *testing.T) {
	src, got := Column{Type: String}, Column{Type: String}
	var at []int32
	for size := range 70 {
		src.AppendBytes([]byte(strings.Repeat(string(rune('0'+size)), size%35)))
		at = append(at, int32(size), int32(size/2))
	}
	got.AppendAt(&src, at)
	for n, i := range at {
		if got.Key(n) != src.Key(int(i)) {
			t.Errorf("value %d is %q, want %q", n, got.Key(n), src.Key(int(i)))
		}
	}
}
