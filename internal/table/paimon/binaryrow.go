package paimon

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
)

// A BinaryRow is a header byte and a null bit for each field, padded to whole words; a word for
// each field; and then the values that do not fit their word. All is little-endian, but for the
// count of fields that SerializationUtils.serializeBinaryRow puts first.
const (
	arityBytes = 4
	wordBytes  = 8
	headerBits = 8
	// inlineFlag, in a word's last byte, says that the word holds a string and its length.
	inlineFlag = 0x80
)

var errRow = errors.New("a binary row is damaged")

func nullBytes(arity int) int { return (headerBits + arity + 63) / 64 * wordBytes }

// rowWriter builds a serialized BinaryRow.
type rowWriter struct {
	data  []byte
	arity int
}

func newRow(arity int) *rowWriter {
	data := make([]byte, arityBytes+nullBytes(arity)+arity*wordBytes)
	binary.BigEndian.PutUint32(data, uint32(arity))
	return &rowWriter{data, arity}
}

func (w *rowWriter) setNull(i int) {
	w.data[arityBytes+(headerBits+i)/8] |= 1 << ((headerBits + i) % 8)
}

// set stores a value that is in the form of rows.Column.Key.
func (w *rowWriter) set(i int, t rows.Type, value formats.Key) {
	var word uint64
	switch t {
	case rows.String:
		word = w.putString(string(value))
	case rows.Timestamp:
		micros := t.Value(string(value))
		rest := (micros%1000 + 1000) % 1000
		word = w.offset()<<32 | uint64(rest*1000)
		w.data = binary.LittleEndian.AppendUint64(w.data, uint64((micros-rest)/1000))
	case rows.Int, rows.Date:
		word = uint64(uint32(t.Value(string(value))))
	case rows.TinyInt:
		word = uint64(uint8(t.Value(string(value))))
	default:
		word = uint64(t.Value(string(value)))
	}
	binary.LittleEndian.PutUint64(w.data[arityBytes+nullBytes(w.arity)+i*wordBytes:], word)
}

func (w *rowWriter) offset() uint64 { return uint64(len(w.data) - arityBytes) }

func (w *rowWriter) putString(s string) (word uint64) {
	var spare [wordBytes]byte
	if len(s) < wordBytes {
		copy(spare[:], s)
		spare[wordBytes-1] = inlineFlag | byte(len(s))
		return binary.LittleEndian.Uint64(spare[:])
	}
	word = w.offset()<<32 | uint64(len(s))
	w.data = append(append(w.data, s...), spare[:-len(s)&(wordBytes-1)]...)
	return word
}

// rowOf returns a row of one value.
func rowOf(t rows.Type, value formats.Key) []byte {
	w := newRow(1)
	w.set(0, t, value)
	return w.data
}

// row reads a BinaryRow whose fixed part is known to be whole.
type row struct {
	data  []byte
	arity int
}

func parseRow(serialized []byte, arity int) (row, error) {
	if len(serialized) < arityBytes+nullBytes(arity)+arity*wordBytes || binary.BigEndian.Uint32(serialized) != uint32(arity) {
		return row{}, errRow
	}
	return row{serialized[arityBytes:], arity}, nil
}

func (r row) isNull(i int) bool { return r.data[(headerBits+i)/8]>>((headerBits+i)%8)&1 != 0 }

func (r row) word(i int) []byte { return r.data[nullBytes(r.arity)+i*wordBytes:][:wordBytes] }

func (r row) span(offset, sizeBytes uint64) ([]byte, error) {
	if offset+sizeBytes > uint64(len(r.data)) {
		return nil, errRow
	}
	return r.data[offset : offset+sizeBytes], nil
}

// value is a field of a row. Its type says which parts are in use.
type value struct {
	// number is a whole or unscaled number, the bits of a float64, or a timestamp's milliseconds.
	number int64
	// nanos is the rest of a timestamp.
	nanos int64
	// bytes is a string, or a wide decimal in big-endian two's complement.
	bytes []byte
}

// get reads a field that is not null.
func (r row) get(i int, t dataType) (v value, err error) {
	word := binary.LittleEndian.Uint64(r.word(i))
	offset, low := word>>32, uint64(uint32(word))
	switch t.class {
	case classBoolean:
		v.number = int64(min(uint8(word), 1))
	case classInteger, classDate, classTime, classDecimal:
		unused := 64 - 8*t.widthBytes
		v.number = int64(word) << unused >> unused
	case classFloat:
		v.number = floatBits(word, t.widthBytes)
	case classString, classBinary:
		if last := r.word(i)[wordBytes-1]; last&inlineFlag == 0 {
			v.bytes, err = r.span(offset, low)
		} else if length := last &^ inlineFlag; length < wordBytes {
			v.bytes = r.word(i)[:length]
		} else {
			err = errRow
		}
	case classWideDecimal:
		if v.bytes, err = r.span(offset, low); low == 0 || low > wideDecimalBytes {
			err = errRow
		}
	case classTimestamp:
		if t.precision <= millisPrecision {
			v.number = int64(word)
		} else if millis, err := r.span(offset, wordBytes); err != nil || low >= 1e6 {
			return v, errRow
		} else {
			v.number, v.nanos = int64(binary.LittleEndian.Uint64(millis)), int64(low)
		}
	default:
		err = errors.New("a column of a nested or unknown type is part of a key")
	}
	return v, err
}

// appendKey appends a field as bytes that sort in the field's order, which for the lab's types
// is the form of rows.Column.Key. more says that other fields will follow it.
func (r row) appendKey(key []byte, i int, t dataType, more bool) ([]byte, error) {
	if r.isNull(i) {
		return nil, errors.New("a key or a bound is null")
	}
	v, err := r.get(i, t)
	if err != nil {
		return nil, err
	}
	rank := rows.BigInt.Rank(v.number)
	switch t.class {
	case classString, classBinary:
		if !more {
			return append(key, v.bytes...), nil
		}
		// The end mark sorts before every byte, a zero included, so a prefix comes first.
		for _, b := range v.bytes {
			if key = append(key, b); b == 0 {
				key = append(key, 0xff)
			}
		}
		return append(key, 0, 0), nil
	case classWideDecimal:
		start, sign := len(key), byte(int8(v.bytes[0])>>7)
		key = slices.Concat(key, slices.Repeat([]byte{sign}, wideDecimalBytes-len(v.bytes)), v.bytes)
		key[start] ^= 0x80
		return key, nil
	case classFloat:
		rank = rows.Double.Rank(v.number)
	case classTimestamp:
		if t.precision > microsPrecision {
			return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(key, rank), uint32(v.nanos)), nil
		}
		rank = rows.Timestamp.Rank(v.number*1000 + v.nanos/1000)
	}
	return binary.BigEndian.AppendUint64(key, rank), nil
}

// keyOf turns a serialized row into bytes that sort as Paimon sorts such rows.
func keyOf(serialized []byte, fields []field) (formats.Key, error) {
	if len(fields) == 0 {
		return "", nil
	}
	r, err := parseRow(serialized, len(fields))
	key := make([]byte, 0, 64)
	for i := 0; i < len(fields) && err == nil; i++ {
		key, err = r.appendKey(key, i, fields[i].Type, i < len(fields)-1)
	}
	return formats.Key(key), err
}
