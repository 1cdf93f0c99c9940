package changefile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/wabench/wabench/internal/storage/scratch"
)

// spool keeps changes on disk, so that they can be taken in another order.
type spool struct {
	file *scratch.File
	out  *bufio.Writer
	size int64
	// files has the names of the positions' files.
	files  []string
	buffer []byte
	change Change
}

// entry stands for a spooled change in a sort. Entries go by rank, and then in the order of the file.
type entry struct {
	rank         [2]int64
	offset, size int64
	// The rest is for ordering by time. micros is the change's own time, and fileMicros that of the
	// changes before it in the file, of which tie have had the same.
	micros, fileMicros, tie int64
	op                      Op
	timed, stray            bool
}

func newSpool() (*spool, error) {
	file, err := scratch.NewFile("changes")
	if err != nil {
		return nil, err
	}
	return &spool{file: file, out: bufio.NewWriterSize(file, 1<<20)}, nil
}

func (s *spool) close() { _ = s.file.Close() } // nothing in it is needed any more

func appendText(to []byte, text string) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

// put keeps all of a change but its old row.
func (s *spool) put(c *Change) (entry, error) {
	if len(s.files) == 0 || s.files[len(s.files)-1] != c.At.File {
		s.files = append(s.files, c.At.File)
	}
	b := binary.AppendUvarint(s.buffer[:0], uint64(len(s.files)-1))
	b = binary.AppendUvarint(b, uint64(c.At.Line))
	b = binary.AppendUvarint(b, uint64(boolToInt(c.semicolons)))
	b = appendText(b, c.batch)
	for _, text := range c.Values {
		b = appendText(b, text)
	}
	e := entry{offset: s.size, size: int64(len(b)), micros: c.Micros, op: c.Op, timed: c.Timed}
	s.buffer, s.size = b, s.size+e.size
	if _, err := s.out.Write(b); err != nil {
		return e, sortError(err)
	}
	return e, nil
}

// flushAfter ends the filling of the spool, which may have failed.
func (s *spool) flushAfter(err error) error {
	if err != nil {
		return err
	}
	if err := s.out.Flush(); err != nil {
		return sortError(err)
	}
	return nil
}

// get gives a change that is valid until the next call. The spool must have been flushed.
func (s *spool) get(e entry) (*Change, error) {
	s.buffer = slices.Grow(s.buffer[:0], int(e.size))[:e.size]
	if _, err := s.file.ReadAt(s.buffer, e.offset); err != nil {
		return nil, sortError(err)
	}
	all, at := string(s.buffer), 0
	number := func() int {
		n, size := binary.Uvarint(s.buffer[at:])
		at += size
		return int(n)
	}
	text := func() string {
		size := number()
		at += size
		return all[at-size : at]
	}
	c := &s.change
	*c = Change{Op: e.op, Micros: e.micros, Timed: e.timed, Values: c.Values[:0]}
	c.At.File = s.files[number()]
	c.At.Line = int64(number())
	c.semicolons = number() == 1
	c.batch = text()
	for at < len(all) {
		c.Values = append(c.Values, text())
	}
	return c, nil
}

func boolToInt(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func sortError(err error) error {
	return fmt.Errorf("cannot sort the changes in the temporary folder: %w", err)
}
