package paimon

import (
	"cmp"
	"encoding/hex"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
)

func keyFor(t rows.Type, v int64) formats.Key { return formats.Key(t.Key(v)) }

func TestRowLayout(t *testing.T) {
	w := newRow(5)
	w.set(0, rows.Int, keyFor(rows.Int, -2))
	w.setNull(1)
	w.set(2, rows.String, "abc")
	w.set(3, rows.Timestamp, keyFor(rows.Timestamp, -1))
	w.set(4, rows.String, "abcdefghi")
	equal(t, "row", hex.EncodeToString(w.data), strings.Join([]string{
		"00000005", "0002000000000000",
		"feffffff00000000", "0000000000000000", "6162630000000083", "583e0f0030000000", "0900000038000000",
		"ffffffffffffffff", "6162636465666768", "6900000000000000",
	}, ""))
	equal(t, "56 fields", len(newRow(56).data), 4+8+56*8)
	equal(t, "57 fields", len(newRow(57).data), 4+16+57*8)
}

func fieldsOf(types ...string) (fields []field) {
	for i, text := range types {
		fields = append(fields, field{ID: i, Name: string(rune('a' + i)), Type: parseType(text)})
	}
	return fields
}

func TestCompositeKeysKeepTheirOrder(t *testing.T) {
	fields := fieldsOf("VARCHAR(20) NOT NULL", "INT", "STRING")
	rapid.Check(t, func(t *rapid.T) {
		draw := func() (key formats.Key, first string, number int32, last string) {
			text := rapid.StringOfN(rapid.RuneFrom([]rune{0, 1, 'a'}), 0, 9, -1)
			first, number, last = text.Draw(t, "first"), rapid.Int32Range(-1, 1).Draw(t, "number"), text.Draw(t, "last")
			w := newRow(3)
			w.set(0, rows.String, formats.Key(first))
			w.set(1, rows.Int, keyFor(rows.Int, int64(number)))
			w.set(2, rows.String, formats.Key(last))
			key, err := keyOf(w.data, fields)
			check(t, err)
			return key, first, number, last
		}
		a, a1, a2, a3 := draw()
		b, b1, b2, b3 := draw()
		equal(t, "order", cmp.Compare(a, b), cmp.Or(cmp.Compare(a1, b1), cmp.Compare(a2, b2), cmp.Compare(a3, b3)))
	})
}

// The rows are one field each: its word, and then what that points to.
func TestOtherTypesKeepTheirOrder(t *testing.T) {
	for text, ascending := range map[string][]string{
		"SMALLINT":       {"0080000000000000", "ffff000000000000", "0100000000000000"},
		"FLOAT":          {"000000c000000000", "000080bf00000000", "0000803f00000000"},
		"DECIMAL(30, 2)": {"0200000010000000fe00", "0100000010000000ff", "01000000100000007f", "02000000100000000080"},
		"TIMESTAMP(3)":   {"ffffffffffffffff", "0100000000000000"},
		"TIMESTAMP(9)":   {"01000000100000000100000000000000", "02000000100000000100000000000000", "00000000100000000200000000000000"},
	} {
		var last formats.Key
		for _, field := range ascending {
			data, err := hex.DecodeString("00000001" + "0000000000000000" + field)
			check(t, err)
			key, err := keyOf(data, fieldsOf(text))
			if check(t, err); key <= last {
				t.Errorf("%s: %s does not sort after the value before it", text, field)
			}
			last = key
		}
	}
}

func TestSpellings(t *testing.T) {
	const tenOClock = 1704103200000
	for _, c := range []struct {
		of    string
		value value
		want  [3]string // legacy, cast, python
	}{
		{"DATE", value{number: 19723}, [3]string{"19723", "2024-01-01", "2024-01-01"}},
		{"BOOLEAN", value{number: 1}, [3]string{"true", "true", "True"}},
		{"DOUBLE", value{number: 1 << 62}, [3]string{"2.0", "2.0", "2.0"}},
		{"DECIMAL(9, 2)", value{number: -150}, [3]string{"-1.50", "-1.50", "-1.50"}},
		{"DECIMAL(30, 1)", value{bytes: []byte{0xfe, 0}}, [3]string{"-51.2", "-51.2", "-51.2"}},
		{"TIMESTAMP(3)", value{number: tenOClock}, [3]string{"2024-01-01T10:00", "2024-01-01 10:00:00.000", "2024-01-01 10:00:00"}},
		{"TIMESTAMP", value{number: tenOClock + 5}, [3]string{"2024-01-01T10:00:00.005", "2024-01-01 10:00:00.005000", "2024-01-01 10:00:00.005000"}},
	} {
		of := parseType(c.of)
		equal(t, c.of, [3]string{c.value.text(of, legacy), c.value.text(of, cast), c.value.text(of, python)}, c.want)
	}
}
