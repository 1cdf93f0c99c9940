package parquet

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/parquetfile"
	"github.com/wabench/wabench/internal/storage/rows"
)

// scan streams one data file. For each chunk it first decodes the columns that decide which rows
// survive, and then only the surviving stretches of the others.
type scan struct {
	p     *Plane
	desc  *formats.File
	file  *openFile
	sel   selection
	keyed bool
	work  *ledger.Work

	tests []columnTest
	dead  roaring.IntPeekable // nil if no row is deleted by position
	hits  *marks
	// nextHit indexes the first of hits that lies ahead.
	nextHit int

	// fetched lists the file's columns that are read, and outColumns where each of out is from.
	fetched, outColumns []int
	reader              *parquetfile.GroupReader
	nextGroup           int
	// position is that of the next row in the file, and groupEnd that of the next group's first.
	position, groupEnd int64
	// The rows up to spanEnd are being read, and spans holds the group's later ones that are.
	spanEnd int64
	spans   []parquetfile.Span

	// chunkStart and stretches say which rows of the file the last chunk held.
	chunkStart int64
	stretches  []stretch
	fates      [chunkRows]fate
	tested     []rows.Column // beside tests
	out        []rows.Column
	scratch    []int32
}

// columnTest keeps the rows whose value in one of the file's columns passes.
type columnTest struct {
	column int
	passes func(values *rows.Column, i int) bool
}

type fate uint8

const (
	kept fate = iota
	dropped
	replaced
)

// stretch is consecutive rows of a chunk with one fate.
type stretch struct {
	from, to int
	fate     fate
	// changes are the new rows of a replaced stretch.
	changes []int32
}

func (p *Plane) openScan(f *formats.File, sel selection, deletes *loadedDeletes, keyed bool) (*scan, error) {
	file, err := p.open(f, p.payer(f))
	if err != nil {
		return nil, err
	}
	s := &scan{p: p, desc: f, file: file, sel: sel, keyed: keyed, work: p.Work, hits: sel.hits[f.ID], out: p.newColumns(sel.columns)}
	if sel.maySplit {
		whole := ledger.Splittable{SizeBytes: f.SizeBytes, Groups: int64(len(file.Groups)), Opening: *p.Work}
		for _, group := range file.Groups {
			if s.mayMatch(group) {
				whole.ReadGroups++
			}
		}
		p.Ledger.MaySplit(p.Work, whole)
	}
	if dead := deletes.positions[p.uri(f)]; dead != nil {
		s.dead = dead.Iterator()
	}
	if sel.where != nil && p.fileColumn(sel.where.Column) != notStored {
		s.addTest(sel.where.Column, matcher(sel.where, p.Schema.Fields[sel.where.Column].Type))
	}
	if sel.keys != nil {
		s.addTest(rows.KeyColumn, func(keys *rows.Column, i int) bool { return sel.keys.get(keys, i) != absent })
	}
	if deletes.keyIsLive != nil {
		s.keyed = true
		s.addTest(rows.KeyColumn, deletes.keyIsLive)
	}
	for _, column := range sel.columns {
		s.outColumns = append(s.outColumns, p.fileColumn(column))
	}
	s.fetched = append(s.fetched, s.outColumns...)
	slices.Sort(s.fetched)
	s.fetched = slices.DeleteFunc(slices.Compact(s.fetched), func(column int) bool { return column == notStored })
	return s, nil
}

func (s *scan) addTest(column int, passes func(*rows.Column, int) bool) {
	fileColumn := s.p.fileColumn(column)
	if i := s.testOf(fileColumn); i >= 0 {
		first := s.tests[i].passes
		s.tests[i].passes = func(values *rows.Column, i int) bool { return first(values, i) && passes(values, i) }
		return
	}
	s.tests = append(s.tests, columnTest{fileColumn, passes})
	s.tested = append(s.tested, newColumn(s.p.Schema.Fields[column].Type))
	s.fetched = append(s.fetched, fileColumn)
}

func (s *scan) testOf(fileColumn int) int {
	return slices.IndexFunc(s.tests, func(t columnTest) bool { return t.column == fileColumn })
}

func (s *scan) close() {
	s.closeGroup()
	s.file.close()
	recycle(s.out)
	recycle(s.tested)
}

func (s *scan) closeGroup() {
	if s.reader != nil {
		s.reader.Close()
		s.reader = nil
	}
}

func (s *scan) next() ([]rows.Column, error) {
	for {
		if err := s.p.Ctx.Err(); err != nil {
			return nil, err
		}
		if s.position == s.groupEnd {
			if s.closeGroup(); s.nextGroup == len(s.file.Groups) {
				return nil, nil
			}
			if err := s.openGroup(); err != nil {
				return nil, err
			}
			continue
		}
		if s.position == s.spanEnd {
			if err := s.nextSpan(); err != nil {
				return nil, err
			}
			continue
		}
		n := int(min(s.spanEnd-s.position, chunkRows))
		s.chunkStart, s.position = s.position, s.position+int64(n)
		if err := s.judge(n); err != nil {
			return nil, s.file.wrap(err)
		}
		for i := range s.out {
			if err := s.fill(i); err != nil {
				return nil, s.file.wrap(err)
			}
		}
		if s.out[0].Len() > 0 {
			return s.out, nil
		}
	}
}

// openGroup fetches the next row group, or passes over it if its statistics rule it out.
func (s *scan) openGroup() (err error) {
	group := s.file.Groups[s.nextGroup]
	s.groupEnd += group.Rows
	s.spanEnd, s.spans = s.groupEnd, nil
	if s.mayMatch(group) {
		// Rows that fail a predicate never reach a merge or a hash probe.
		if s.keyed && s.sel.where == nil {
			s.work.MergeRows += group.Rows
		}
		err = s.fetchGroup()
	}
	if s.reader == nil {
		s.position = s.groupEnd
	}
	s.nextGroup++
	return err
}

func (s *scan) fetchGroup() error {
	pages, err := s.selectPages()
	switch {
	case err != nil:
	case pages == nil:
		s.reader, err = s.file.group(s.nextGroup, s.fetched)
	default:
		s.spanEnd, s.spans = s.position, pages.Spans
		s.reader, err = s.file.pages(pages)
	}
	return err
}

func (s *scan) mayMatch(group parquetfile.Group) bool {
	if s.sel.only != nil && !s.sel.only.IntersectsWithInterval(uint64(s.position), uint64(s.groupEnd)) {
		return false
	}
	if s.sel.toBytes > 0 {
		last := group.Chunks[len(group.Chunks)-1]
		if middle := (group.Chunks[0].Offset + last.Offset + last.SizeBytes) / 2; middle < s.sel.fromBytes || middle >= s.sel.toBytes {
			return false
		}
	}
	if s.sel.where == nil {
		return true
	}
	column := s.p.fileColumn(s.sel.where.Column)
	if column == notStored {
		partition := rows.Int.Key(int64(s.desc.Shard.Partition))
		return plane.Overlaps(s.sel.where, partition, partition)
	}
	chunk := group.Chunks[column]
	return chunk.Nulls < group.Rows && plane.Overlaps(s.sel.where, chunk.Min, chunk.Max)
}

// judge decides the fate of the chunk's n rows and groups them into stretches.
func (s *scan) judge(n int) error {
	s.stretches = s.stretches[:0]
	if len(s.tests) == 0 && s.dead == nil && s.hits == nil && s.sel.only == nil {
		s.stretches = append(s.stretches, stretch{to: n})
		return nil
	}
	clear(s.fates[:n])
	for i := 0; s.sel.only != nil && i < n; i++ {
		if !s.sel.only.Contains(uint32(s.chunkStart) + uint32(i)) {
			s.fates[i] = dropped
		}
	}
	for t, test := range s.tests {
		values := &s.tested[t]
		values.Reset()
		if err := s.reader.Read(test.column, values, n); err != nil {
			return err
		}
		for i := range n {
			if !test.passes(values, i) {
				s.fates[i] = dropped
			}
		}
	}
	if s.dead != nil {
		s.dead.AdvanceIfNeeded(uint32(s.chunkStart))
		for s.dead.HasNext() && int64(s.dead.PeekNext()) < s.position {
			s.fates[int64(s.dead.Next())-s.chunkStart] = dropped
		}
	}
	replacements := s.applyHits()
	for from, to := 0, 0; from < n; from = to {
		st := stretch{from: from, fate: s.fates[from]}
		for to < n && s.fates[to] == st.fate {
			to++
		}
		if st.to = to; st.fate == replaced {
			st.changes, replacements = replacements[:to-from], replacements[to-from:]
		}
		s.stretches = append(s.stretches, st)
	}
	return nil
}

// applyHits marks the chunk's rows that were hit, and returns the changes that replace them.
func (s *scan) applyHits() (replacements []int32) {
	for ; s.hits != nil && s.nextHit < len(s.hits.positions); s.nextHit++ {
		position, change := int64(s.hits.positions[s.nextHit]), s.hits.by[s.nextHit]
		if position >= s.position {
			break
		}
		s.fates[position-s.chunkStart] = dropped
		if !s.hits.changes.isDelete(change) {
			s.fates[position-s.chunkStart] = replaced
			replacements = append(replacements, change)
		}
	}
	return replacements
}

// fill builds one output column of the chunk.
func (s *scan) fill(i int) error {
	dst, column := &s.out[i], s.outColumns[i]
	dst.Reset()
	// A thin file serves the key and its copy from one column, which can be read only once.
	if first := slices.Index(s.outColumns, column); first < i {
		dst.AppendRange(&s.out[first], 0, s.out[first].Len())
		return nil
	}
	test, wanted := s.testOf(column), s.sel.columns[i]
	for _, st := range s.stretches {
		if st.fate == replaced && wanted == plane.RowID {
			st.fate = kept // an updated row keeps its id
		}
		var err error
		switch {
		case column == notStored:
			for row := st.from; row < st.to && st.fate == kept; row++ {
				dst.AppendInt(int64(s.desc.Shard.Partition))
			}
		case st.fate == kept && (wanted == plane.RowID || wanted == plane.UpdatedSeq):
			err = s.readLineage(column, wanted, dst, st)
		case st.fate == kept && test >= 0:
			dst.AppendRange(&s.tested[test], st.from, st.to)
		case st.fate == kept:
			err = s.reader.Read(column, dst, st.to-st.from)
		case test < 0:
			err = s.reader.Skip(column, st.to-st.from)
		}
		if err != nil {
			return err
		}
		if st.fate == replaced {
			s.hits.changes.take(dst, wanted, st.changes, 0, &s.scratch)
		}
	}
	return nil
}

// readLineage reads a stretch of a lineage column, and fills in the values that rows inherit from
// their file, since they are about to leave it.
func (s *scan) readLineage(column, wanted int, dst *rows.Column, st stretch) error {
	first := dst.Len()
	if err := s.reader.Read(column, dst, st.to-st.from); err != nil {
		return err
	}
	for i := first; i < dst.Len(); i++ {
		if dst.IsNull(i) {
			dst.Nulls[i], dst.Ints[i] = false, s.desc.MaxSeq
			if wanted == plane.RowID {
				dst.Ints[i] = s.desc.FirstRowID + s.chunkStart + int64(st.from+i-first)
			}
		}
	}
	return nil
}
