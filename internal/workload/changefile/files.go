package changefile

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/wabench/wabench/internal/storage/terms"
	"github.com/wabench/wabench/internal/text/decode"
)

const (
	// headBytes of a file tell its format.
	headBytes = 256 << 10
	// maxLineBytes has room for two images of the largest row that a scenario can have.
	maxLineBytes = 32 << 20
)

// source is one file being read.
type source struct {
	*Reader
	at Position
	// isLoad says that its rows are the table's first.
	isLoad bool
	take   func(*Change) error
	ctx    context.Context
	change Change
	rows   int64
	// recordKey has the names in the Kafka key of the message being read, and recordTime its time in Kafka.
	recordKey  []string
	recordTime string
}

// dmsLoad matches the files of a full load by AWS DMS.
var dmsLoad = regexp.MustCompile(`^LOAD[0-9A-F]{8}\.`)

func (r *Reader) readAll(ctx context.Context, path string, isLoad bool, take func(*Change) error) error {
	files, err := list(path)
	for i := 0; err == nil && i < len(files); i++ {
		s := &source{Reader: r, at: Position{File: files[i]}, isLoad: isLoad || dmsLoad.MatchString(filepath.Base(files[i])), take: take, ctx: ctx}
		err = s.read()
	}
	return err
}

var digits = regexp.MustCompile(`\d+`)

// list puts DMS's load first, and part-2 before part-10.
func list(path string) (files []string, _ error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, Position{File: path}.Errorf("%v", errors.Unwrap(err))
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	order := map[string]string{}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch base, full := filepath.Base(name), filepath.Join(path, name); {
		case err != nil:
			return err
		case base == "_delta_log" || filepath.Base(full) == "_change_data":
			return Position{File: path}.Errorf("Delta's own change files leave out the commits that add or remove whole files; export the result of table_changes instead")
		case name != "." && strings.ContainsAny(base[:1], "._"):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case dmsLoad.MatchString(base):
			files, order[full] = append(files, full), "\x00"+name
		default:
			files, order[full] = append(files, full), digits.ReplaceAllStringFunc(name, func(n string) string { return strings.Repeat("0", max(20-len(n), 0)) + n })
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = Position{File: path}.Errorf("the folder holds no file")
	}
	slices.SortFunc(files, func(a, b string) int { return cmp.Compare(order[a], order[b]) })
	return files, err
}

func (s *source) read() error {
	file, err := os.Open(s.at.File)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return s.at.Errorf("this is read more than once, so it must be a file; save it first")
	}
	in, compressed, release, err := decompress(bufio.NewReaderSize(file, headBytes))
	if err != nil {
		return s.at.Errorf("%v", err)
	}
	defer release()
	switch {
	case startsWith(in, "PAR1") && compressed:
		return s.unzipParquet(in)
	case startsWith(in, "PAR1"):
		return s.readParquet(file, info.Size(), s.namedHeader)
	case slices.ContainsFunc(otherFormats, func(magic string) bool { return startsWith(in, magic) }):
		return s.at.Errorf("this is a workbook, an archive or Avro; give CSV, Parquet or JSON lines, plain or in gzip, zstd or bzip2")
	}
	in = bufio.NewReaderSize(decode.Reader(in), headBytes)
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return s.at.Errorf("%v", err)
	}
	switch {
	case bytes.IndexByte(head, 0) >= 0:
		return s.at.Errorf("this is not text, or is UTF-16 without a byte order mark; save it as UTF-8")
	case s.holdsJSON(head):
		return s.readJSON(in)
	case flinkPrint.Match(head):
		return s.at.Errorf("this is the output of Flink's print connector, which has no names and no quotes; write the changelog as debezium-json instead")
	}
	return s.readDelimited(in, head)
}

// otherFormats has the first bytes of zip, Avro, xz and old Office files.
var otherFormats = []string{"PK\x03\x04", "Obj\x01", "\xfd7zXZ", "\xd0\xcf\x11\xe0"}

func decompress(in *bufio.Reader) (_ *bufio.Reader, compressed bool, release func(), err error) {
	var plain io.Reader
	release = func() {}
	switch {
	case startsWith(in, "\x1f\x8b"):
		plain, err = gzip.NewReader(in)
	case startsWith(in, "\x28\xb5\x2f\xfd"):
		var decoder *zstd.Decoder
		decoder, err = zstd.NewReader(in)
		plain, release = decoder, decoder.Close
	case startsWith(in, "BZh"):
		plain = bzip2.NewReader(in)
	default:
		return in, false, release, nil
	}
	return bufio.NewReaderSize(plain, headBytes), true, release, err
}

var (
	// firstObject matches up to an object that starts its line or follows a Kafka key. Comments, and
	// lines without a brace, may come before it.
	firstObject = regexp.MustCompile(`\A((?:\s*/\*(?s:.*?)\*/|[ \t]*(?:#|//|--).*\n|[^{\n]*\n)*)[\s\[]*(?:[^{,;"\n]*[\t|: -])?\{\s*"[^"]`)
	flinkPrint  = regexp.MustCompile(`\A\s*(\S*\d> )?[+-][IUD][\[(]`)
)

// holdsJSON tells messages from delimited rows, whose fields may be JSON too.
func (s *source) holdsJSON(head []byte) bool {
	found := firstObject.FindSubmatch(head)
	if found == nil {
		return false
	}
	d := s.sniff(found[1])
	return !d.hasHeader || startsComment([]byte(d.first[0])) || bytes.Contains(found[1], []byte("*/"))
}

func startsWith(in *bufio.Reader, magic string) bool {
	head, _ := in.Peek(len(magic)) // a shorter file does not
	return string(head) == magic
}

// start empties the change that the source fills.
func (s *source) start() *Change {
	s.change = Change{Values: s.change.Values[:0], At: s.at, time: s.recordTime}
	return &s.change
}

// set puts a value into a row, which grows to hold it.
func set(values []string, column int, text string) []string {
	for len(values) <= column {
		values = append(values, "")
	}
	values[column] = strings.TrimSpace(text)
	return values
}

func (s *source) checkWidth() error {
	if len(s.Columns) > terms.MaxColumns {
		return s.at.Errorf("the rows have more than the limit of %d columns", terms.MaxColumns)
	}
	return nil
}

// emit passes a change on, once its rows have a value for every column.
func (s *source) emit(c *Change) error {
	if s.rows++; s.rows%1024 == 0 && s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	if err := s.checkWidth(); err != nil {
		return err
	}
	if s.key == nil && c.Op != Truncate {
		if err := s.findKey(); err != nil {
			return err
		}
	}
	for len(c.Values) < len(s.Columns) {
		c.Values = append(c.Values, "")
	}
	if s.isLoad && c.Op == Insert {
		c.Op = Snapshot
	}
	return s.take(c)
}
