package changefile

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/scratch"
)

// ReadDataFile passes on the first rows of a table's Parquet file, which need no key.
func (r *Reader) ReadDataFile(ctx context.Context, name string, file io.ReaderAt, sizeBytes, most int64, take func(*Change) error) error {
	r.key = []int{}
	s := &source{Reader: r, at: Position{File: name}, isLoad: true, ctx: ctx}
	s.take = func(c *Change) error {
		if s.rows > most {
			return errEnough
		}
		return take(c)
	}
	if err := s.readParquet(file, sizeBytes); !errors.Is(err, errEnough) {
		return err
	}
	return nil
}

func (s *source) unzipParquet(in io.Reader) error {
	file, err := scratch.NewFile("trace")
	if err != nil {
		return err
	}
	defer file.Close()
	sizeBytes, err := io.Copy(file, in)
	if err != nil {
		return s.at.Errorf("%v", err)
	}
	return s.readParquet(file, sizeBytes)
}

// guarded turns the library's panics on a damaged file into errors.
func (s *source) guarded(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = s.at.Errorf("the Parquet file is damaged: %v", cause)
		}
	}()
	if err = read(); err != nil && !errors.Is(err, io.EOF) {
		return s.at.Errorf("the Parquet file is damaged or cut short: %v", err)
	}
	return err
}

// readParquet names a nested column by its path, and joins the values of a list with commas.
func (s *source) readParquet(in io.ReaderAt, sizeBytes int64) error {
	var groups []parquet.RowGroup
	var names []string
	var spell []func(parquet.Value) string
	err := s.guarded(func() error {
		file, err := parquet.OpenFile(in, sizeBytes, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return errors.New(err.Error()) // it may wrap io.EOF
		}
		groups = file.RowGroups()
		for _, path := range file.Schema().Columns() {
			leaf, _ := file.Schema().Lookup(path...)
			names, spell = append(names, strings.TrimSuffix(strings.Join(path, "_"), "_list_element")), append(spell, spelling(leaf.Node.Type()))
		}
		return nil
	})
	if err != nil {
		return err
	}
	h, err := s.headerOf(names)
	s.found("Parquet")
	for i := 0; err == nil && i < len(groups); i++ {
		err = s.readGroup(groups[i], h, spell)
	}
	return err
}

func (s *source) readGroup(group parquet.RowGroup, h *header, spell []func(parquet.Value) string) error {
	var rows parquet.Rows
	if err := s.guarded(func() error { rows = group.Rows(); return nil }); err != nil {
		return err
	}
	defer rows.Close()
	buffer, fields := make([]parquet.Row, 256), make([]string, len(spell))
	for left := group.NumRows(); left > 0; {
		var n int
		err := s.guarded(func() (err error) { n, err = rows.ReadRows(buffer); return err })
		if left -= int64(n); err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if n == 0 {
			return s.at.Errorf("the Parquet file has fewer rows than it says")
		}
		for _, row := range buffer[:n] {
			clear(fields)
			for _, v := range row {
				if i := v.Column(); !v.IsNull() && v.RepetitionLevel() > 0 {
					fields[i] += "," + spell[i](v)
				} else if !v.IsNull() {
					fields[i] = spell[i](v)
				}
			}
			s.at.Line++
			if err := s.flat(h, fields, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// julianEpoch is the Julian day of 1 January 1970, from which an INT96 counts.
const julianEpoch = 2440588

func spelling(t parquet.Type) func(parquet.Value) string {
	if t.Kind() == parquet.Int96 {
		return func(v parquet.Value) string {
			n := v.Int96()
			return spellTime(time.Unix((int64(n[2])-julianEpoch)*daySeconds, int64(n[1])<<32|int64(n[0])))
		}
	}
	if t.LogicalType() == nil {
		return spellPlain
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DateType:
		return func(v parquet.Value) string { return spellDays(wholeOf(v)) }
	case *format.TimestampType:
		switch logical.Unit.Value.(type) {
		case *format.MilliSeconds:
			return func(v parquet.Value) string { return spellTime(time.UnixMilli(v.Int64())) }
		case *format.MicroSeconds:
			return func(v parquet.Value) string { return spellTime(time.UnixMicro(v.Int64())) }
		}
		return func(v parquet.Value) string { return spellTime(time.Unix(0, v.Int64())) }
	case *format.UUIDType:
		return func(v parquet.Value) string {
			id, _ := uuid.FromBytes(v.ByteArray()) // the type has that length
			return id.String()
		}
	case *format.DecimalType:
		return func(v parquet.Value) string {
			if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
				return spellDecimal(big.NewInt(wholeOf(v)), int(logical.Scale))
			}
			return spellDecimal(signed(v.ByteArray()), int(logical.Scale))
		}
	}
	return spellPlain
}

func wholeOf(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func spellPlain(v parquet.Value) string {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.FormatBool(v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.FormatInt(wholeOf(v), 10)
	case parquet.Float:
		return strconv.FormatFloat(float64(v.Float()), 'g', -1, 32)
	case parquet.Double:
		return strconv.FormatFloat(v.Double(), 'g', -1, 64)
	}
	if !utf8.Valid(v.ByteArray()) {
		return hex.EncodeToString(v.ByteArray())
	}
	return string(v.ByteArray())
}

func spellTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
func spellDays(days int64) string {
	return time.Unix(int64(int32(days))*daySeconds, 0).UTC().Format(time.DateOnly)
}

// signed reads a big-endian number in two's complement.
func signed(data []byte) *big.Int {
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return n
}

func spellDecimal(unscaled *big.Int, scale int) string {
	const mostDigits = 76
	if scale = min(scale, mostDigits); scale <= 0 {
		return unscaled.String()
	}
	return new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
