package systems_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/scenarios"
)

var updateScripts = flag.Bool("update-scripts", false, "rewrite testdata/scripts")

var deployment = systems.Deployment{
	Table: "order", CommitEvery: time.Minute, CompactEvery: 15 * time.Minute, ExpireEvery: time.Hour, Deletes: true,
}

// everyType has reserved words for names, which must be quoted.
func everyType() systems.Context {
	fields := []rows.Field{{Name: "id", Type: rows.BigInt}}
	for i, typ := range []rows.Type{rows.Int, rows.Double, rows.Decimal, rows.Boolean, rows.String, rows.Date, rows.Timestamp} {
		fields = append(fields, rows.Field{Name: strings.Fields("count double value true select date at")[i], Type: typ, Nullable: true})
	}
	return systems.Context{
		Schema: rows.Schema{Fields: append(fields, rows.Field{Name: "period", Type: rows.Int}), Partitioned: true},
		Table:  scenarios.Table{Rows: 1e9, Partitions: 10, FileSizeBytes: 96 << 20, Codec: "zstd"}, RowBytes: 48, Environment: scenarios.Environment{Writers: 4, Compactors: 2},
		Retain: 90 * time.Minute, CommitEvery: time.Minute,
	}
}

func built(t *testing.T, s systems.System, context systems.Context, options map[string]string) *systems.Parts {
	t.Helper()
	parts, errs := s.Build(context, options)
	if len(errs) > 0 {
		t.Fatalf("%s with %v: %v", s.Name, options, errs)
	}
	return parts
}

func scriptText(s systems.System, parts *systems.Parts, d systems.Deployment) (text string) {
	d.Database = s.Database()
	for _, script := range s.Scripts(parts, d) {
		text += "== " + script.Extension() + "\n" + script.Text()
	}
	return text
}

var wideScope = systems.Scope{TableBytes: 48e9, MaxCommits: 100}

// Every knob is turned, so that the files show how each is spelled.
func TestScripts(t *testing.T) {
	for _, s := range systems.All {
		var options map[string]string
		for _, k := range s.Knobs(built(t, s, everyType(), nil), wideScope) {
			options = k.Set(options, k.Values[max(k.Start-1, 1-k.Start)])
		}
		got, path := scriptText(s, built(t, s, everyType(), options), deployment), filepath.Join("testdata", "scripts", s.Name+".txt")
		if *updateScripts {
			if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); -update-scripts rewrites it. Got:\n%s", path, err, got)
		}
	}
}

func TestEveryValueOfEveryKnobBuildsAndShows(t *testing.T) {
	for _, s := range systems.All {
		base := built(t, s, everyType(), nil)
		knobs := s.Knobs(base, wideScope)
		if len(knobs) < 2 {
			t.Errorf("%s has %d knobs", s.Name, len(knobs))
		}
		for _, k := range knobs {
			if got, want := k.Values[k.Start], base.Options[k.Options[0]]; got != want {
				t.Errorf("%s: %s starts at %s, not at %s", s.Name, k.Options[0], got, want)
			}
			texts := map[string]bool{}
			for _, value := range k.Values {
				parts := built(t, s, everyType(), k.Set(nil, value))
				if !reflect.DeepEqual(parts.Retain, base.Retain) || len(parts.Unmodelled) > 0 {
					t.Errorf("%s: %s = %s changes the retention, or nothing", s.Name, k.Options[0], value)
				}
				texts[scriptText(s, parts, deployment)] = true
			}
			if len(texts) != len(k.Values) {
				t.Errorf("%s: %d values of %s give %d scripts", s.Name, len(k.Values), k.Options[0], len(texts))
			}
		}
	}
}

func TestKnobsStartFromGivenOptionsInAnySpelling(t *testing.T) {
	s, _ := systems.Find(systems.All, "delta-dv")
	given := map[string]string{"OPTIMIZE.maxDeletedRowsRatio": "7%"}
	for _, k := range s.Knobs(built(t, s, everyType(), given), wideScope) {
		if !strings.HasSuffix(k.Options[0], "Ratio") {
			continue
		}
		if set := k.Set(given, "0.2"); k.Values[k.Start] != "0.07" || !slices.Equal(slices.Collect(maps.Keys(set)), k.Options) || len(given) != 1 {
			t.Errorf("starts at %s and sets %v", k.Values[k.Start], set)
		}
		return
	}
	t.Error("no knob for the ratio")
}

func TestFileSizesStopAtTheWholeTable(t *testing.T) {
	s, _ := systems.Find(systems.All, "cow")
	k := s.Knobs(built(t, s, everyType(), nil), systems.Scope{TableBytes: 7 << 20})[0]
	if want := []string{"512 KB", "1 MB", "2 MB", "4 MB", "96 MB"}; !slices.Equal(k.Values, want) || k.OpenAbove || !k.OpenBelow {
		t.Errorf("got %+v, want %v, open below only", k, want)
	}
}

func TestScriptsHoldNoUnmodelledOption(t *testing.T) {
	for name, option := range map[string]string{"paimon": "commit.callbacks", "dv": "write.metadata.path", "delta-dv": "delta.columnMapping.mode", "hudi-mor": "hoodie.write.lock.provider", "ducklake": "data_path"} {
		s, _ := systems.Find(systems.All, name)
		if text := scriptText(s, built(t, s, everyType(), map[string]string{option: "hunter2"}), deployment); strings.Contains(text, "hunter2") {
			t.Errorf("%s shows it:\n%s", name, text)
		}
	}
}

func TestScriptsExpireNothingThatIsKeptForGood(t *testing.T) {
	context, d := everyType(), deployment
	context.Retain, d.CompactEvery = scenarios.Never, scenarios.Never
	for _, s := range systems.All {
		parts := built(t, s, context, nil)
		for _, script := range s.Scripts(parts, d) {
			if i := slices.IndexFunc(script.Steps, func(step systems.Step) bool { return step.EverySeconds != 0 }); i >= 0 {
				t.Errorf("%s schedules %v", s.Name, script.Steps[i].Statements)
			}
			if parts.ExpiresItself && script.Dialect == "sql" && !regexp.MustCompile(`'36500 d'|clean.automatic' = 'false'`).MatchString(script.Text()) {
				t.Errorf("%s would expire by itself:\n%s", s.Name, script.Text())
			}
		}
	}
}

func TestScriptsShortenARetentionOnlyOnRequestAndSaySo(t *testing.T) {
	setsRetention := regexp.MustCompile(`(?i)(retention|retained|snapshot-age|ttl|auto-expire)[\w.-]*['"]|older_than`)
	for _, s := range systems.All {
		context := everyType()
		context.Retain = scenarios.Native
		if text := scriptText(s, built(t, s, context, nil), deployment); setsRetention.MatchString(text) || strings.Contains(text, "Caution") {
			t.Errorf("%s changes a retention unasked:\n%s", s.Name, text)
		}
		if s.Name == "lsm-leveled" { // RocksDB keeps no history
			continue
		}
		context.Retain = 5 * time.Minute
		text := scriptText(s, built(t, s, context, nil), deployment)
		if !setsRetention.MatchString(text) || !strings.Contains(text, "time travel and rollback cannot reach them") {
			t.Errorf("%s does not shorten its retention, or does so in silence:\n%s", s.Name, text)
		}
		context.Retain = 30 * 24 * time.Hour
		text = scriptText(s, built(t, s, context, nil), deployment)
		if warns := strings.Contains(text, "the scenario shortens"); warns != (s.Name == "ducklake") {
			t.Errorf("%s, for a retention of 30 days:\n%s", s.Name, text)
		}
	}
	for name, option := range map[string]string{
		"paimon": "snapshot.num-retained.max", "delta-rs": "delta.logRetentionDuration", "hudi-cow": "hoodie.keep.min.commits",
	} {
		s, _ := systems.Find(systems.All, name)
		value := map[bool]string{true: "interval 12 days", false: "12"}[name == "delta-rs"]
		if text := scriptText(s, built(t, s, everyType(), map[string]string{option: value}), deployment); !strings.Contains(text, "shortens "+option+" to 12") {
			t.Errorf("%s does not warn of %s:\n%s", name, option, text)
		}
	}
}

func TestHudisMetadataTableIsSwitchedOffOnlyByTheUser(t *testing.T) {
	s, _ := systems.Find(systems.All, "hudi-cow")
	for _, given := range []map[string]string{nil, {"hoodie.metadata.enable": "false"}} {
		isOff := strings.Contains(scriptText(s, built(t, s, everyType(), given), deployment), "'hoodie.metadata.enable' = 'false'")
		if isOff != (given != nil) {
			t.Errorf("given %v, it is off: %v", given, isOff)
		}
	}
}
