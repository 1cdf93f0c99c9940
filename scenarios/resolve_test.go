package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// readsBack checks that both printed forms of s give s again.
func readsBack(t failer, s *Scenario) {
	t.Helper()
	back, err := Parse("other.toml", s.TOML())
	if err != nil {
		t.Errorf("%v in\n%s", err, s.TOML())
		return
	}
	equal(t, bare(back), bare(s))
	if _, err := s.Points(); err != nil {
		t.Errorf("%v in the points of\n%s", err, s.TOML())
	}

	var fromJSON Scenario
	data, err := json.Marshal(s)
	if err = errors.Join(err, json.Unmarshal(data, &fromJSON)); err != nil {
		t.Errorf("%v in\n%s", err, data)
		return
	}
	equal(t, fromJSON, bare(s))
}

func TestTOMLFollowsTheFields(t *testing.T) {
	s := load(t, everyKey)
	readsBack(t, s)
	s.Seed, s.Table.RowSizeBytes = 99, 2048
	text := string(s.TOML())
	for _, want := range []string{"seed = 99\n", `row_size = "2 KB"`, `file_size = "128 MB"`, `rate = "2 GB/day"`, `keys = "10M"`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if strings.Contains(text, `type = "decimal"`) {
		t.Errorf("columns beside row_size in\n%s", text)
	}
}

func TestUnmarshalJSONChecks(t *testing.T) {
	var s Scenario
	equal(t, json.Unmarshal([]byte(`{}`), &s), nil)
	err := json.Unmarshal([]byte(`{"table": {"rows": 1, "codek": "zstd"}, "phases": [{"commits": 1, "rate": 0}]}`), &s)
	equal(t, message(t, err), `scenario: unknown key "codek"; did you mean "codec"?`)
}

func TestRandomScenariosReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		one := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		whole := func(least, most int) string { return fmt.Sprint(rapid.IntRange(least, most).Draw(t, "whole")) }
		fraction := func() string { return fmt.Sprint(rapid.Float64Range(1e-12, 0.999).Draw(t, "fraction")) }
		duration := func() string { return quote(whole(1, 999) + one("s", " min", ".5 h")) }
		locality := func() string {
			return one(`"uniform"`, `{kind="zipf", s=`+fraction()+`}`, `{kind="hot", keys=`+whole(1, 1e9)+`}`,
				`{kind="recent", share=`+fraction()+`, window=`+one(fraction(), duration(), `"`+whole(1, 999)+`M"`)+`}`)
		}
		candidates := []string{
			"description=" + quote(rapid.String().Draw(t, "description")),
			"seed=" + fmt.Sprint(rapid.Int64().Draw(t, "seed")),
			"table.rows=" + whole(0, 1e9),
			"table.file_size=" + whole(1, 999) + one(".3 KB", "MB", "g"),
			one("table.row_size="+whole(1, 9999), "table.columns.*.nulls="+fraction()),
			one("table.partition_every="+duration(), `table={rows=0, partitions=9, partition_by="tenant", partition_skew=`+fraction()+`}`),
			"phases.0.commit_every=" + whole(1, 999) + one("ms", ".5 s", " min"),
			"phases.0.rate=" + whole(0, 9999) + one("", " KB") + one("/s", "/min", " a day", "/7 s"),
			"phases.0.mix={insert=" + fraction() + ", noop=" + whole(0, 99) + "}",
			"phases.0.locality=" + locality(),
			"phases.0.maintenance.retain=" + one("native", "0", duration()),
			one("reads=[]", "reads.point.locality="+locality(), `reads=[{kind="filter", column="id", columns=["id"], selectivity=`+fraction()+`}]`),
			"maintenance.compact_every=" + one("never", duration()),
			"environment.profile=" + one("local", "s3-express"),
			"environment.get_price=" + fraction(),
			"systems.0.options={" + quote("k"+rapid.String().Draw(t, "option")) + "=" + quote(one(rapid.String().Draw(t, "value"), "007", "-1", "true")) + "}",
		}
		var sets []string
		for _, set := range candidates {
			if rapid.Bool().Draw(t, "use") {
				sets = append(sets, set)
			}
		}
		s, err := Parse("random.toml", []byte(minimal), sets...)
		if err != nil {
			t.Fatal(err)
		}
		readsBack(t, s)
	})
}

func FuzzParse(f *testing.F) {
	full, err := os.ReadFile(everyKey)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(full, "systems.*.options.a.b=1")
	f.Add([]byte(minimal), "phases.0.locality={kind='recent', window='1 h'}")
	f.Add([]byte(minimal), "table.columns.note.length=3")
	f.Add([]byte(sweepable+"[sweep]\nphases.0.locality.kind = ['hot', 'oldest']"), "sweep.environment.profile=local,s3")
	f.Add([]byte("[[a.b]]\nc = [[1], {d.e = 2}]\n[a.b.f]\n"), "a.b.0.c.0=1")
	f.Fuzz(func(t *testing.T, data []byte, set string) {
		s, err := Parse("fuzz.toml", data, set)
		if err != nil {
			message(t, err)
			return
		}
		readsBack(t, s)
	})
}
