package changefile

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/wabench/wabench/internal/storage/scratch"
)

// DataFile is one of a table's Parquet files.
type DataFile struct {
	Name      string
	Content   io.ReaderAt
	SizeBytes int64
	// ColumnOf gives the table's name for one of the file's top-level columns, or "" to leave it out.
	ColumnOf func(name string, fieldID int) string
}

// DataFacts is what a data file says beside its rows.
type DataFacts struct {
	// Codec is Parquet's name for it, in lower case, or empty if the file has no rows.
	Codec string
	// Owners has, for each of the reader's Columns, the table's column that it is or lies in.
	Owners []string
}

// ReadDataFile passes on the first rows of a data file, which need no key and have no operation.
func (r *Reader) ReadDataFile(ctx context.Context, f DataFile, most int64, take func(*Change) error) (facts DataFacts, _ error) {
	r.key = []int{}
	s := &source{Reader: r, at: Position{File: f.Name}, isLoad: true, ctx: ctx}
	s.take = func(c *Change) error {
		if s.rows > most {
			return errEnough
		}
		return take(c)
	}
	err := s.readParquet(f.Content, f.SizeBytes, func(file *parquet.File) (*header, error) {
		if groups := file.Metadata().RowGroups; len(groups) > 0 && len(groups[0].Columns) > 0 {
			facts.Codec = strings.ToLower(groups[0].Columns[0].MetaData.Codec.String())
		}
		owners := map[string]string{}
		for _, column := range file.Root().Columns() {
			owners[column.Name()] = f.ColumnOf(column.Name(), column.ID())
		}
		h := &header{timeField: -1}
		for n, path := range file.Schema().Columns() {
			owner, own := owners[path[0]], ignored
			if owner != "" {
				name := leafName(append([]string{owner}, path[1:]...))
				// Column mapping hides a nested field's name. And two names may come out the same.
				if _, taken := r.named[Name(name)]; taken || owner != name && strings.HasPrefix(path[len(path)-1], "col-") {
					name = fmt.Sprint(owner, "_", n)
				}
				own, facts.Owners = role(s.column(name)), append(facts.Owners, owner)
			}
			h.roles = append(h.roles, own)
		}
		return h, s.checkWidth()
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return facts, err
}

func leafName(path []string) string {
	return strings.TrimSuffix(strings.Join(path, "_"), "_list_element")
}

// namedHeader names a nested column by its path.
func (s *source) namedHeader(file *parquet.File) (*header, error) {
	var names []string
	for _, path := range file.Schema().Columns() {
		names = append(names, leafName(path))
	}
	return s.headerOf(names)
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
	return s.readParquet(file, sizeBytes, s.namedHeader)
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

// readParquet joins the values of a list with commas.
func (s *source) readParquet(in io.ReaderAt, sizeBytes int64, headerOf func(*parquet.File) (*header, error)) error {
	var file *parquet.File
	var groups []parquet.RowGroup
	var spell []func(parquet.Value) string
	err := s.guarded(func() (err error) {
		if file, err = parquet.OpenFile(in, sizeBytes, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
			return errors.New(err.Error()) // it may wrap io.EOF
		}
		groups = file.RowGroups()
		for _, path := range file.Schema().Columns() {
			leaf, _ := file.Schema().Lookup(path...)
			spell = append(spell, spelling(leaf.Node.Type()))
		}
		return nil
	})
	if err != nil {
		return err
	}
	h, err := headerOf(file)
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
