package replay_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/wabench/wabench/internal/workload/changefile/changetest"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/simulator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// replay runs a scenario beside some files.
func replay(t *testing.T, scenario string, files map[string]string) (*simulator.Result, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, []byte(content), 0o666))
	}
	s, err := scenarios.Parse(filepath.Join(dir, "replay.toml"), []byte(scenario))
	if err != nil {
		return nil, err
	}
	lab, err := simulator.New(s, simulator.Options{Strict: true})
	if err != nil {
		return nil, err
	}
	return lab.Run(t.Context())
}

func written(write func(io.Writer) error) string {
	var out bytes.Buffer
	must(0, write(&out))
	return out.String()
}

func zipped(text string) string {
	return written(func(w io.Writer) error {
		z := gzip.NewWriter(w)
		must(io.WriteString(z, text))
		return z.Close()
	})
}

const source = `
phases = [{ commits = 7, batch = 60, mix = { insert = 25, update = 55, delete = 15, noop = 5 }, locality = "zipf" }]
[table]
rows = 300
columns = [
  { name = "n", type = "int", nulls = "10%" }, { name = "large", type = "bigint" }, { name = "x", type = "double" }, { name = "price", type = "decimal" },
  { name = "ok", type = "boolean" }, { name = "note", type = "string", nulls = "30%" }, { name = "due", type = "date" }, { name = "seen", type = "timestamp" },
]`

const replayed = `
table = { key = "id", file_size = "8 KB" %s }
phases = [{ trace = { file = "changes" %s } }]
maintenance = { compact_every = "3 min" }
systems = [{ use = "paimon" }, { use = "iceberg-eq" }, { use = "delta-dv" }]
reads = [
  { kind = "scan", every = "4 min", columns = ["Note"] }, { kind = "point", every = "4 min" }, { kind = "range", every = "4 min", selectivity = "10%%" },
  { kind = "filter", every = "4 min", column = "price" }, { kind = "incremental", every = "4 min" },
]`

func TestEachFormatGivesTheSameCounts(t *testing.T) {
	c := changetest.Of(must(scenarios.Parse("source.toml", []byte(source))))
	csv := func(op, time string, words ...string) string {
		return written(func(w io.Writer) error { return c.CSV(w, op, time, changetest.Words(words)) })
	}
	plain, load := csv("op", "ts", "r", "c", "", "u", "d"), csv("op", "ts", "I", "", "", "", "")
	debezium := written(func(w io.Writer) error { return c.Debezium(w, false) })
	lines := strings.SplitAfter(debezium, "\n")
	header, rest, _ := strings.Cut(plain, "\n")
	european := regexp.MustCompile(`(\d)\.(\d)`).ReplaceAllString(strings.ReplaceAll(plain, ",", ";"), "$1,$2")
	european = regexp.MustCompile(`(\d{4})-(\d\d)-(\d\d)([ ;])`).ReplaceAllString(european, "$3.$2.$1$4")

	type files = map[string]string
	const byTs, withLoad = `, time = "ts"`, `, load = "rows"`
	type variant struct {
		table, trace string
		files        files
	}
	counts := func(t *testing.T, v variant) map[string]float64 {
		result, err := replay(t, fmt.Sprintf(replayed, v.table, v.trace), v.files)
		if err != nil || len(result.Warnings) > 0 {
			t.Fatalf("%v, with %v", err, result)
		}
		all := map[string]float64{}
		for _, run := range result.Runs {
			for name, value := range run.Metrics {
				if result.Definitions[name].Basis == "counted" {
					all[run.Label+" "+name] = value
				}
			}
		}
		return all
	}
	want := counts(t, variant{"", byTs, files{"changes": plain}})
	if want["paimon load_rows"] != 300 || want["paimon changes"] != 420 || want["paimon commits"] != 7 || want["paimon write_amp_effective"] <= want["paimon write_amp"] {
		t.Fatalf("the plain file gives %v", want)
	}
	for name, v := range map[string]variant{
		"letters":  {withLoad, byTs, files{"rows": load, "changes": csv("Op", "ts", "", "I", "", "U", "D")}},
		"words":    {"", byTs, files{"changes": csv("operation", "ts", "snapshot", "INSERT", "", "Update", "delete")}},
		"flink":    {withLoad, byTs, files{"rows": load, "changes": csv("op", "ts", "", "+I", "-U", "+U", "-D")}},
		"parquet":  {"", byTs, files{"changes": written(func(w io.Writer) error { return c.Parquet(w, "op", "ts", changetest.Words{"r", "c", "", "u", "d"}) })}},
		"debezium": {"", "", files{"changes": debezium}},
		"schemas":  {"", "", files{"changes": written(func(w io.Writer) error { return c.Debezium(w, true) })}},
		"flat":     {"", "", files{"changes": written(c.Flattened)}},
		"canal":    {"", "", files{"changes": written(c.Canal)}},
		"maxwell":  {"", "", files{"changes": zipped(written(c.Maxwell))}},
		"folder":   {"", "", files{"changes/part-9": strings.Join(lines[:200], ""), "changes/part-10.gz": zipped(strings.Join(lines[200:], "")), "changes/_SUCCESS": "?"}},
		"delta": {withLoad, "", files{"rows": csv("op", "_commit_timestamp", "I", "", "", "", ""), "changes": zipped(written(func(w io.Writer) error {
			return c.Parquet(w, "_change_type", "_commit_timestamp", changetest.Words{"", "insert", "update_preimage", "update_postimage", "delete"})
		}))}},
		"dms": {"", byTs + `, header = "ts,` + strings.Join(c.Names(), ",") + `"`, files{
			"changes/LOAD00000001.csv":       regexp.MustCompile(`(?m)^I,`).ReplaceAllString(csv("", "", "I", "", "", "", ""), ""),
			"changes/20260101-000000000.csv": csv("", "", "", "I", "", "U", "D"),
		}},
		"as Excel saves it": {"", byTs, files{"changes": "\ufeffOrders, exported today;;\r\n\r\n" + strings.ReplaceAll(european, "\n", "\r\n") + ";;;\r\n"}},
		"UTF-16 with tabs": {"", byTs, files{"changes": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
			strings.ToUpper(strings.ReplaceAll(header, ",", " \t ")) + "\n\n" + strings.ReplaceAll(rest, ",", "\t")))}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := counts(t, v); !maps.Equal(got, want) {
				maps.DeleteFunc(got, func(name string, value float64) bool { return want[name] == value })
				t.Errorf("these differ: %v", got)
			}
		})
	}
}
