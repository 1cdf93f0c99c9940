package oracle

import "github.com/wabench/wabench/internal/storage/rows"

// cell is one value. A null is the zero cell.
type cell struct {
	set    bool
	number int64
	text   string
}

func cellAt(c *rows.Column, i int) cell {
	switch {
	case c.IsNull(i):
		return cell{}
	case c.Type == rows.String:
		return cell{set: true, text: string(c.Bytes(i))}
	}
	return cell{set: true, number: c.Ints[i]}
}

func (v cell) appendTo(c *rows.Column) {
	switch {
	case !v.set:
		c.AppendNull()
	case c.Type == rows.String:
		c.AppendBytes([]byte(v.text))
	default:
		c.AppendInt(v.number)
	}
}

func (v cell) below(other cell, t rows.Type) bool {
	if t == rows.String {
		return v.text < other.text
	}
	return t.Rank(v.number) < t.Rank(other.number)
}

// merger follows a table with a merge rule. The first rows stay with their source, and only those
// that have changed or come since are held.
type merger struct {
	schema  rows.Schema
	first   rows.Source
	held    map[int][]cell
	altered int64
}

// Altered counts the changes since the first load that have left their row different. It is
// negative in a table without a merge rule, whose workload knows.
func (o *Oracle) Altered() int64 {
	if o.merger == nil {
		return -1
	}
	return o.merger.altered
}

func (m *merger) row(slot int) []cell {
	if m.held[slot] != nil || slot >= m.first.Len() {
		return m.held[slot]
	}
	cols := rows.NewColumns(m.schema.Fields)
	for i := range cols {
		m.first.Take(&cols[i], i, []int32{int32(slot)})
	}
	return rowAt(cols, 0)
}

func rowAt(cols []rows.Column, i int) []cell {
	row := make([]cell, len(cols))
	for c := range cols {
		row[c] = cellAt(&cols[c], i)
	}
	return row
}

// resolve turns each change of a chunk into the row that it leaves, one change after another.
func (m *merger) resolve(index *keyIndex, cols []rows.Column) ([]rows.Column, error) {
	resolved := rows.NewColumns(m.schema.Fields)
	for i := range cols[0].Len() {
		slot, err := index.add(&cols[rows.KeyColumn], i)
		if err != nil {
			return nil, err
		}
		old, sent := m.row(slot), rowAt(cols, i)
		next, altered := sent, old == nil
		if old != nil {
			next = make([]cell, len(old))
			for c := range next {
				next[c] = m.value(c, old, sent)
				altered = altered || next[c] != old[c]
			}
		}
		if m.held[slot] = next; altered {
			m.altered++
		}
		for c, v := range next {
			v.appendTo(&resolved[c])
		}
	}
	return resolved, nil
}

func (m *merger) value(column int, old, sent []cell) cell {
	rule, t := m.schema.Merge.Columns[column], m.schema.Fields[column].Type
	was, given := old[column], sent[column]
	if by := rule.By; by != 0 {
		if !sent[by].set || old[by].set && sent[by].below(old[by], m.schema.Fields[by].Type) {
			return was
		}
		return given
	}
	switch {
	case rule.Combine == rows.Last:
		return given
	case rule.Combine == rows.First || !given.set:
		return was
	case rule.Combine == rows.LastNonNull || !was.set:
		return given
	case rule.Combine == rows.Sum && t == rows.Int:
		return cell{set: true, number: int64(int32(was.number) + int32(given.number))}
	case rule.Combine == rows.Sum:
		return cell{set: true, number: was.number + given.number}
	case rule.Combine == rows.Min && given.below(was, t), rule.Combine == rows.Max && was.below(given, t):
		return given
	}
	return was
}
