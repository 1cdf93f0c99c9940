package fit

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/wabench/wabench/internal/workload/changefile"
	"github.com/wabench/wabench/internal/workload/changefile/changetest"
	"github.com/wabench/wabench/scenarios"
)

func fitted(t *testing.T, source string, o Options) (*scenarios.Scenario, string) {
	t.Helper()
	s, err := From(t.Context(), source, o)
	if err != nil {
		t.Fatal(err)
	}
	return must(scenarios.Parse("fitted.toml", []byte(s.Text))), s.Text
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestFindsTheLocalityThatMadeTheChanges(t *testing.T) {
	const mixed, updates = "insert = 20, update = 75, delete = 5", "update = 1"
	for _, c := range []struct {
		keys, mix, locality string
		withLoad            bool
	}{
		{"ordered", mixed, `"uniform"`, true}, {"uuid", updates, `"uniform"`, false},
		{"ordered", updates, `{ kind = "zipf", s = 0.8 }`, true}, {"random", "insert = 15, update = 70, delete = 15", `{ kind = "zipf", s = 1.2 }`, false},
		{"ordered", updates, `{ kind = "hot", keys = 300, share = "80%" }`, false},
		{"ordered", mixed, `{ kind = "recent", window = 2000, share = "99%" }`, true}, {"ordered", mixed, `{ kind = "recent", window = 9000, share = "90%" }`, false},
		{"uuid", mixed, `{ kind = "recent", window = 1000, share = "95%" }`, false},
		{"ordered", "update = 1, delete = 3", `{ kind = "oldest", window = 5000 }`, true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			source := must(scenarios.Parse("s.toml", fmt.Appendf(nil, "table = { rows = 60_000, keys = %q, columns = [{ name = 'v', type = 'bigint' }] }\n"+
				"phases = [{ commits = 40, batch = 600, mix = { %s }, locality = %s }]", c.keys, c.mix, c.locality)))
			words, o := changetest.Words{"", "I", "", "U", "D"}, Options{Rows: 60_000}
			if o.Time = "ts"; c.withLoad {
				words[0], o.Rows = "r", 0
			}
			s, text := fitted(t, save(t, "changes.csv", func(w io.Writer) error { return changetest.Of(source).CSV(w, "op", "ts", words) }), o)
			got, want := s.Phases[0].Locality, source.Phases[0].Locality
			if got.Kind != want.Kind || !near(got.S, want.S, 0.1) || !near(float64(got.Window.Rows), float64(want.Window.Rows), 0.2) || !near(1.005-got.Share, 1.005-want.Share, 0.3) ||
				s.Table.Keys != c.keys || s.Table.Rows != 60_000 || !near(s.Phases[0].RowsPerSecond, 10, 0.01) || strings.Contains(text, "poor fit") {
				t.Errorf("got\n%s", text)
			}
		})
	}
}

func TestDescribesColumnsAndHoldsNoValue(t *testing.T) {
	const source = "table.rows = 20_000\nphases = [{ commits = 5, batch = 1000, mix = { insert = 2, update = 6, delete = 1, noop = 1 } }]"
	s, text := fitted(t, dump(t, source), Options{})
	want := must(scenarios.Parse("s.toml", []byte(source)))
	for i, c := range s.Table.Columns {
		// Only the values show, and these fit in 32 bits.
		w := want.Table.Columns[i]
		if c.Name != w.Name || c.Type != strings.TrimPrefix(w.Type, "big") || math.Abs(c.Nulls-w.Nulls) > 0.02 || !near(float64(c.Length), float64(w.Length), 0.1) ||
			w.Distinct > 0 && !near(float64(c.Distinct), float64(w.Distinct), 0.1) {
			t.Errorf("got %+v, want %+v", c, w)
		}
	}
	if m := s.Phases[0].Mix; !near(m.Insert, 20, 0.1) || !near(m.Delete, 10, 0.15) || !near(m.Noop, 10, 0.15) {
		t.Errorf("the mix is %+v", m)
	}
	for change := range changetest.Of(want).All {
		for _, value := range change.Row {
			if spelled := fmt.Sprint(value); len(spelled) > 6 && strings.Contains(text, spelled) {
				t.Fatalf("%q is in\n%s", spelled, text)
			}
		}
	}
}

func TestMarksWhatAFileCannotTell(t *testing.T) {
	_, text := fitted(t, saveText(t, "op,id,v\nU,1,a\nI,2,b\n"), Options{})
	for _, want := range []string{"FILL IN: These are only the rows", "FILL IN: The file has no times", "FILL IN: The file has too few updates"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}

func saveText(t *testing.T, text string) string {
	return save(t, "source", func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
}

func TestADumpOfPartitionsFitsAsInTimeOrder(t *testing.T) {
	for _, locality := range []string{`{ kind = "recent", window = 1000, share = "99%" }`, `{ kind = "zipf", s = 1 }`, `"uniform"`} {
		source := must(scenarios.Parse("s.toml", []byte("table = { rows = 20_000, columns = [{ name = 'v', type = 'bigint' }] }\n"+
			"phases = [{ commits = 10, batch = 3000, mix = { insert = 20, update = 75, delete = 5 }, locality = "+locality+" }]")))
		var ordered strings.Builder
		must(0, changetest.Of(source).CSV(&ordered, "op", "ts", changetest.Words{"r", "I", "", "U", "D"}))
		header, rows, _ := strings.Cut(ordered.String(), "\n")
		partitions := make([]string, 8)
		for i := range partitions {
			var own strings.Builder
			for line := range strings.Lines(rows) {
				if xxh3.HashString(strings.Split(line, ",")[2])%8 == uint64(i) {
					own.WriteString(line)
				}
			}
			partitions[i] = own.String()
		}
		o := Options{Options: changefile.Options{Time: "ts"}}
		inOrder, _ := fitted(t, saveText(t, ordered.String()), o)
		dumped, text := fitted(t, saveText(t, header+"\n"+strings.Join(partitions, "")), o)
		got, want := dumped.Phases[0], inOrder.Phases[0]
		if got.RowsPerSecond != want.RowsPerSecond || got.Mix != want.Mix || dumped.Table.Keys != "ordered" || got.Locality.Kind != want.Locality.Kind ||
			!near(got.Locality.S, want.Locality.S, 0.02) || !near(float64(got.Locality.Window.Rows), float64(want.Locality.Window.Rows), 0.02) {
			t.Errorf("in time order it is %+v, and by partition\n%s", want, text)
		}
	}
}

func TestStrayTimesMoveNoRateAndAreNamed(t *testing.T) {
	for _, stray := range []string{"D,500,2024-01-05 09:00:00", "U,500,0", "U,500,2025-03-01 07:00:00", "I,500,2031-01-01 00:00:00"} {
		for _, at := range []int{0, 30} {
			lines := []string{"op,id,updated_at"}
			for i := range 61 {
				lines = append(lines, fmt.Sprintf("U,%d,2025-03-01 08:%02d:%02d", 7*i+1, i/60, i%60))
			}
			lines = slices.Insert(lines, at+1, stray)
			s := must(From(t.Context(), saveText(t, strings.Join(lines, "\n")), Options{Options: changefile.Options{Time: "updated_at"}}))
			rate := must(scenarios.Parse("fitted.toml", []byte(s.Text))).Phases[0].RowsPerSecond
			if want := fmt.Sprintf("source:%d: this time is far from the others", at+2); !near(rate, 1, 0.05) || !strings.Contains(fmt.Sprint(s.Warnings), want) {
				t.Errorf("with %s: %v a second, and the warnings %q", stray, rate, s.Warnings)
			}
		}
	}
}

func TestAStreamIsFittedLikeAFile(t *testing.T) {
	s := must(FromStream(t.Context(), strings.NewReader("id,v\n1,a\n"), Options{}))
	if !strings.Contains(s.Text, `name = "stdin-fit"`) || !strings.HasPrefix(s.Warnings[0], "stdin: no column") {
		t.Errorf("got %q and\n%s", s.Warnings, s.Text)
	}
	if _, err := FromStream(t.Context(), strings.NewReader("op,id\nX,1\n"), Options{}); err == nil || !strings.HasPrefix(err.Error(), "stdin:2: ") {
		t.Errorf("got %v", err)
	}
}
