package changefile

import (
	"math"
	"strings"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/terms"
	"github.com/wabench/wabench/scenarios"
)

// Types tells each column's type: the narrowest that holds all of its values. The zero value is
// ready once it has its Reader.
type Types struct {
	*Reader
	columns []*Column
}

// Column is what the values of one column have in common.
type Column struct {
	Type rows.Type
	// Values counts those that are not null, and TextBytes their length.
	Values, Nulls, TextBytes int64

	// A way of reading the values is nil once one has not fitted it.
	point, comma *numbers
	day, month   *calendar
	notBoolean   bool
	hasClock     bool
	// doubt is the first value that two ways read differently.
	doubt      string
	doubtAt    Position
	semicolons bool
	// oddAt is the first of the values that are no numbers, and odd their count.
	oddAt Position
	odd   int64
}

type numbers struct {
	sign string
	typ  rows.Type
}

// Column returns one by its index in the reader.
func (t *Types) Column(i int) *Column {
	for len(t.columns) <= i {
		c := &Column{point: &numbers{terms.Point, rows.Int}, comma: &numbers{terms.Comma, rows.Int}, day: &calendar{order: terms.DayFirst}, month: &calendar{order: terms.MonthFirst}}
		t.columns = append(t.columns, c)
	}
	return t.columns[i]
}

// Add looks at a change's values. A delete's nulls may only be values that it left out.
func (t *Types) Add(change *Change) error {
	for i, text := range change.Values {
		switch c := t.Column(i); {
		case text == "" && change.Op != Delete && change.Op != Tombstone && change.Op != Truncate:
			c.Nulls++
		case text == "" || text == Unchanged:
		default:
			c.add(text, change)
		}
	}
	return nil
}

func (c *Column) add(text string, change *Change) {
	c.Values, c.TextBytes = c.Values+1, c.TextBytes+int64(len(text))
	if _, isBoolean := parseBoolean(text); !isBoolean {
		c.notBoolean = true
	}
	asNumber := func(way **numbers) (n number) {
		if ok := false; *way != nil {
			if n, ok = parseNumber(text, (*way).sign); ok {
				(*way).typ = wider((*way).typ, n.typ)
			} else {
				*way = nil
			}
		}
		return n
	}
	asTime := func(way **calendar) (micros int64) {
		if ok := false; *way != nil {
			if micros, ok = (*way).parse(text); !ok {
				*way = nil
			}
		}
		c.hasClock = c.hasClock || micros%(daySeconds*1e6) != 0
		return micros
	}
	numbersDiffer, timesDiffer := asNumber(&c.point) != asNumber(&c.comma), asTime(&c.day) != asTime(&c.month)
	if c.point == nil && c.comma == nil && strings.Trim(text, "0123456789.,-") != "" {
		if c.odd++; c.odd == 1 {
			c.oddAt = change.At
		}
	}
	if c.doubt == "" && (numbersDiffer && c.point != nil && c.comma != nil || timesDiffer && c.day != nil && c.month != nil) {
		c.doubt, c.doubtAt, c.semicolons = strings.Clone(text), change.At, change.semicolons
	}
}

func parseBoolean(text string) (value int64, ok bool) {
	if strings.EqualFold(text, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(text, "false")
}

// Settle chooses each column's type, and fails on one whose values could be read in two ways.
func (t *Types) Settle() error {
	for i, name := range t.Columns {
		switch c := t.Column(i); {
		case c.Values == 0:
			c.Type = rows.String
		case !c.notBoolean:
			c.Type = rows.Boolean
		case c.point != nil || c.comma != nil:
			// Semicolons go with decimal commas, and all else with points. A value in the other style is in doubt.
			inDoubt := c.point != nil && c.comma != nil && c.doubt != ""
			if inDoubt && t.Decimal == "" && strings.Contains(c.doubt, ",") != c.semicolons {
				return c.doubtAt.Errorf("%s: %q could have a decimal sign or one for thousands, and no other value tells; say which is the decimal sign with the trace's decimal or --decimal: %s or %s", name, c.doubt, terms.Point, terms.Comma)
			}
			if c.point == nil || inDoubt && (t.Decimal == terms.Comma || t.Decimal == "" && c.semicolons) {
				c.point = c.comma
			}
			c.Type = c.point.typ
		case c.day != nil || c.month != nil:
			if c.day != nil && c.month != nil && c.doubt != "" && t.Dates == "" {
				return bothOrders(c.doubtAt, name, c.doubt)
			}
			if c.day == nil || c.month != nil && t.Dates == terms.MonthFirst {
				c.day = c.month
			}
			if c.Type = rows.Date; c.hasClock {
				c.Type = rows.Timestamp
			}
		default:
			if c.Type = rows.String; c.odd > 0 && c.odd <= c.Values/10 {
				t.Remark(c.oddAt, name+" counts as text, since this value is no number, although nearly all others are")
			}
		}
	}
	return nil
}

// Parser returns a function that appends a value of the settled column, and reports whether it fits
// the type. Each goroutine needs its own.
func (c *Column) Parser() func(dst *rows.Column, text string) bool {
	var dates calendar
	if c.day != nil {
		dates.order = c.day.order
	}
	return func(dst *rows.Column, text string) bool {
		var value int64
		var ok bool
		switch {
		case text == "":
			dst.AppendNull()
			return true
		case c.Type == rows.String:
			dst.AppendBytes([]byte(text))
			return true
		case c.Type == rows.Boolean:
			value, ok = parseBoolean(text)
		case c.Type == rows.Timestamp:
			value, ok = dates.parse(text)
		case c.Type == rows.Date:
			value, ok = dates.parse(text)
			value /= daySeconds * 1e6
		default:
			var n number
			n, ok = parseNumber(text, c.point.sign)
			if value = n.whole; c.Type == rows.Double {
				value = int64(math.Float64bits(n.value))
			} else if c.Type == rows.Decimal {
				value = int64(math.Round(n.value * decimalUnit))
			}
		}
		dst.AppendInt(value)
		return ok
	}
}

// Describe gives a settled column's name, type, nulls and length.
func (t *Types) Describe(i int) scenarios.Column {
	c := t.Column(i)
	described := scenarios.Column{Name: t.Columns[i], Type: terms.Types.Name(c.Type), Nulls: 1 - float64(c.Values)/float64(max(c.Values+c.Nulls, 1))}
	if c.Type == rows.String {
		described.Length = int(max((c.TextBytes+c.Values/2)/max(c.Values, 1), 1))
	}
	return described
}
