package replay

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/changefile"
	"github.com/wabench/wabench/scenarios"
)

// shape says how the files' columns become the table's.
type shape struct {
	types *changefile.Types
	// keys and values index the files' columns. The table has one key, and then the values.
	keys, values []int
	fields       []rows.Field
	// widths has the most characters of each part of the key.
	widths []int
}

func survey(ctx context.Context, s *scenarios.Scenario) (*shape, error) {
	r, last := new(changefile.Reader), 0
	h := &shape{types: &changefile.Types{Reader: r}, widths: make([]int, len(s.Table.Key))}
	err := readAll(ctx, s, r, surveying, func(phase int, c *changefile.Change) error {
		for n, i := range r.KeyColumns() {
			h.widths[n] = max(h.widths[n], len(c.Values[i]))
		}
		last = max(phase, last)
		return h.types.Add(c)
	})
	if err != nil {
		return nil, err
	}
	if h.keys = r.KeyColumns(); h.keys == nil {
		return nil, errorAt(errors.New(strings.Join(append([]string{"there is no change to replay"}, r.TakeRemarks()...), "; ")), tracePath(last)...)
	}
	r.TakeRemarks() // the next reading makes these again
	if err := h.types.Settle(); err != nil {
		return nil, errorAt(err, tracePath(last)...)
	}
	key, names := rows.Field{Type: rows.String}, []string(nil)
	for _, i := range h.keys {
		if names = append(names, r.Columns[i]); h.types.Column(i).Type == rows.Double {
			return nil, errorAt(fmt.Errorf("%s has fractions or exponents, so it cannot tell rows apart; a spreadsheet may have rounded it", r.Columns[i]), "table", "key")
		}
	}
	if t := h.types.Column(h.keys[0]).Type; len(h.keys) == 1 && (t == rows.Int || t == rows.BigInt) {
		key.Type = rows.BigInt
	}
	for key.Name = strings.Join(names, "_"); len(names) > 1 && slices.Contains(r.Columns, key.Name); {
		key.Name += "_key"
	}
	h.fields = []rows.Field{key}
	for i, name := range r.Columns {
		if !slices.Contains(h.keys, i) {
			h.values, h.fields = append(h.values, i), append(h.fields, rows.Field{Name: name, Type: h.types.Column(i).Type, Nullable: true})
		}
	}
	return h, nil
}

// reader returns one that numbers the columns as the survey did.
func (h *shape) reader() *changefile.Reader {
	return &changefile.Reader{Columns: slices.Clone(h.types.Columns)}
}

func (h *shape) columns() (all []scenarios.Column) {
	for _, i := range h.values {
		all = append(all, h.types.Describe(i))
	}
	return all
}

func (h *shape) keyBytes() (total int64) {
	if h.fields[rows.KeyColumn].Type != rows.String {
		return 8
	}
	for _, i := range h.keys {
		c := h.types.Column(i)
		total += c.TextBytes/c.Values + 1
	}
	return total - 1
}

// coder makes rows of changes.
type coder struct {
	*shape
	parsers   []func(*rows.Column, string) bool
	cols, old []rows.Column
}

func (h *shape) coder() *coder {
	k := &coder{shape: h, cols: rows.NewColumns(h.fields), old: rows.NewColumns(h.fields)}
	for i := range h.types.Columns {
		k.parsers = append(k.parsers, h.types.Column(i).Parser())
	}
	return k
}

var errChanged = errors.New("the file has changed since it was first read")

var escapes = strings.NewReplacer(`\`, `\\`, "|", `\|`)

// key leaves a change's key in its column, and returns it as it sorts. Several parts are joined by
// bars, with zeros before whole numbers so that the order stays.
func (k *coder) key(c *changefile.Change) (string, error) {
	key := &k.cols[rows.KeyColumn]
	if key.Reset(); len(c.Values) != len(k.parsers) {
		return "", errChanged
	}
	var text []byte
	for n, i := range k.keys {
		part := rows.Column{Type: k.types.Column(i).Type}
		if !k.parsers[i](&part, c.Values[i]) {
			return "", errChanged
		}
		if n > 0 {
			text = append(text, '|')
		}
		switch {
		case key.Type == rows.BigInt:
			key.AppendInt(part.Ints[0])
			return key.Key(0), nil
		case part.Type == rows.String && len(k.keys) > 1:
			text = append(text, escapes.Replace(c.Values[i])...)
		case part.Type == rows.String:
			text = append(text, c.Values[i]...)
		case part.Type == rows.Int || part.Type == rows.BigInt:
			text = fmt.Appendf(text, "%0*d", k.widths[n], part.Ints[0])
		default:
			text = strconv.AppendInt(text, part.Ints[0], 10)
		}
	}
	key.AppendBytes(text)
	return string(text), nil
}

// row packs the change that key was last given. What it left out is taken from another row, or is null.
func (k *coder) row(c *changefile.Change, other string) (string, error) {
	for n, i := range k.values {
		column := &k.cols[n+1]
		switch column.Reset(); {
		case c.Values[i] != changefile.Unchanged:
			if !k.parsers[i](column, c.Values[i]) {
				return "", errChanged
			}
		case other == "":
			column.AppendNull()
		default:
			column.AppendRange(&k.unpacked(other)[n+1], 0, 1)
		}
	}
	return pack(k.cols, 0), nil
}

func (k *coder) unpacked(row string) []rows.Column {
	for i := range k.old {
		k.old[i].Reset()
	}
	unpack(k.old, row)
	return k.old
}

// pack spells a row as text that is never empty. Each value starts with a number: zero for null, and
// otherwise its length plus one.
func pack(cols []rows.Column, row int) string {
	var packed []byte
	for i := range cols {
		switch c := &cols[i]; {
		case c.IsNull(row):
			packed = append(packed, 0)
		case c.Type == rows.String:
			packed = append(binary.AppendUvarint(packed, uint64(len(c.Bytes(row))+1)), c.Bytes(row)...)
		default:
			packed = c.Type.AppendKey(append(packed, 8+1), c.Ints[row])
		}
	}
	return string(packed)
}

func nextValue(packed string) (value, rest string, isNull bool) {
	n, size := binary.Uvarint([]byte(packed[:min(len(packed), binary.MaxVarintLen32)]))
	end := size + max(int(n)-1, 0)
	return packed[size:end], packed[end:], n == 0
}

func unpack(cols []rows.Column, packed string) {
	for i := range cols {
		value, rest, isNull := nextValue(packed)
		switch c := &cols[i]; {
		case isNull:
			c.AppendNull()
		case c.Type == rows.String:
			c.AppendBytes([]byte(value))
		default:
			c.AppendInt(c.Type.Value(value))
		}
		packed = rest
	}
}

// keyOf gives a packed row's key as it sorts.
func keyOf(packed string) string {
	key, _, _ := nextValue(packed)
	return key
}
