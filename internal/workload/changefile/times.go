package changefile

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/storage/terms"
)

const daySeconds = 24 * 60 * 60

// layouts has every spelling of a date and time, under each order. A time without a zone is in UTC.
var layouts = map[string][]string{
	terms.DayFirst: withClocks("2/1/2006", "2-1-2006", "2/1/06"), terms.MonthFirst: withClocks("1/2/2006", "1-2-2006", "1/2/06"),
}

func withClocks(own ...string) (all []string) {
	dates := append([]string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}, own...)
	for _, date := range dates {
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", " 3:04:05 PM", " 3:04 PM", ", 15:04:05", ", 3:04:05 PM"} {
			for _, zone := range []string{"Z07:00", "", "Z07", "Z0700", " Z07:00", " Z0700", " UTC"} {
				all = append(all, date+clock+zone)
			}
		}
		all = append(all, date)
	}
	return all
}

// calendar reads dates in one order, and tries first the layouts that have fitted before.
type calendar struct {
	order string
	met   []string
}

func (c *calendar) parse(text string) (micros int64, ok bool) {
	if len(text) < 6 || len(text) > 48 {
		return 0, false
	}
	for _, among := range [][]string{c.met, layouts[c.order]} {
		for _, layout := range among {
			if at, err := time.Parse(layout, text); err == nil {
				if !slices.Contains(c.met, layout) {
					c.met = append(c.met, layout)
				}
				return at.UnixMicro(), true
			}
		}
	}
	return 0, false
}

func bothOrders(at Position, column, text string) error {
	return at.Errorf("%s: %q could have its day or its month first, and no other value tells; say which with the trace's dates or --dates: %s or %s", column, text, terms.DayFirst, terms.MonthFirst)
}

// clock reads the time of each change.
type clock struct {
	calendar
	*Reader
	started bool
	// unknown says that the dates could be in either order, and so give no time.
	unknown bool
}

// settleClock reads on until a time tells the order of the dates, which the first one mostly does.
func (r *Reader) settleClock(ctx context.Context, path string) (*clock, error) {
	k := &clock{calendar: calendar{order: r.Dates}, Reader: r}
	if r.Dates != "" {
		return k, nil
	}
	day, month, scout := calendar{order: terms.DayFirst}, calendar{order: terms.MonthFirst}, Reader{Options: r.Options}
	var doubt error
	k.order = terms.DayFirst
	err := scout.readAll(ctx, path, false, func(c *Change) error {
		text := strings.TrimSpace(c.time)
		byDay, isDay := day.parse(text)
		byMonth, isMonth := month.parse(text)
		switch {
		case isDay && isMonth && byDay != byMonth:
			if doubt == nil {
				doubt = bothOrders(c.At, r.Time, text)
			}
			return nil
		case isMonth && !isDay:
			k.order = terms.MonthFirst
		case isDay == isMonth && r.Time != "" && (text == "" || isDay && strings.IndexAny(text, "/-") < 3):
			return nil // 1/1/2026 tells nothing
		}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return k, nil
	} else if err != nil {
		return nil, err
	}
	if doubt != nil && r.TimeOptional {
		k.unknown = true
		return k, nil
	}
	return k, doubt
}

func (k *clock) read(c *Change) error {
	text := strings.TrimSpace(c.time)
	if k.unknown || text == "" || c.Op == Snapshot {
		return nil
	}
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil {
		if c.Micros, c.Timed = k.parse(text); !c.Timed {
			return c.At.Errorf("%.40q is no time that is known; write it like 2026-01-31 12:00:00, or as seconds or milliseconds since 1970", text)
		}
		return nil
	}
	if at, err := time.Parse("20060102150405"[:min(len(text), 14)], text); err == nil && (len(text) == 8 || len(text) == 14) && at.Year()/100 == 20 {
		c.Micros, c.Timed = at.UnixMicro(), true
		return nil
	}
	unit := unitMicros(Name(k.Time), number)
	switch {
	case !(number >= 0 && number*unit < 1e17):
		return c.At.Errorf("the time %.40s is out of range", text)
	case !k.started && unit == 1e6 && number > 30_000 && number < 70_000 && !strings.HasSuffix(k.Time, "_s"):
		return c.At.Errorf("the time %s could be seconds or a spreadsheet's days; format the column as a date and time, or end its name with _s", text)
	}
	c.Micros, c.Timed, k.started = int64(math.Round(number*unit)), true, true
	return nil
}

// unitMicros tells a number's unit by the column's name, or else by the size that dates near today have.
func unitMicros(name string, number float64) float64 {
	switch {
	case strings.HasSuffix(name, "_ms"):
		return 1e3
	case strings.HasSuffix(name, "_us"):
		return 1
	case strings.HasSuffix(name, "_ns") || number >= 1e17:
		return 1e-3
	case number >= 1e14:
		return 1
	case number >= 1e11:
		return 1e3
	}
	return 1e6
}
