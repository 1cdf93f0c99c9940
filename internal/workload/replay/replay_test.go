package replay_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/systems"
)

func TestChangesAreMadeToFitTheTable(t *testing.T) {
	for name, c := range map[string]struct {
		key, file                    string
		load, changes, commits, live float64
		warning                      string
	}{
		"changed before any insert":                      {"id", "op,ts,id,v\nU,0,1,a\nD,1,2,\nI,2,3,c\n", 2, 3, 1, 2, "just the 2 rows"},
		"commits start at the first time, and skip gaps": {"id", "op,ts,id,v\nI,50,1,a\nI,109,2,a\nI,110,3,a\nI,400,4,a\n", 0, 4, 3, 4, ""},
		"a late change":                                  {"id", "op,ts,id,v\nI,0,1,a\nI,70,2,a\nI,5,3,a\n", 0, 3, 2, 3, ""},
		"a key's time goes back":                         {"id", "op,ts,id,v\nI,0,2,a\nI,70,1,a\nU,5,1,b\n", 0, 3, 2, 2, "changes:4: a change whose time goes back"},
		"the newest first":                               {"id", "op,ts,id,v\nD,130,2,\nU,70,1,b\nI,9,2,a\nI,0,1,a\n", 0, 4, 3, 1, "in the order of their times"},
		"a time of 0":                                    {"id", "op,ts,id,v\nI,1767225600,1,a\nI,0,2,a\nI,1767225661,3,a\nI,1767225662,4,a\n", 0, 4, 2, 4, "changes:3: this time is far"},
		"inserted twice":                                 {"id", "op,ts,id,v\nI,0,1,a\nI,1,1,b\n", 0, 2, 1, 1, ""},
		"deleted twice":                                  {"id", "op,ts,id,v\nI,0,1,a\nD,1,1,a\nD,2,1,a\nU,3,1,b\n", 0, 3, 1, 1, "changes:4: a delete of a key that is already deleted"},
		"a truncate":                                     {"id", "op,ts,id,v\nr,0,1,a\nr,0,2,a\nc,1,3,a\nt,2,,\nu,3,9,a\nr,4,1,a\n", 2, 6, 1, 2, "without a time"},
		"a snapshot comes late":                          {"id", "op,ts,id,v\nc,0,1,a\nr,0,1,a\nr,0,2,a\n", 1, 1, 1, 2, "changes:3: a snapshot's row"},
		"a key changes":                                  {"id", "op,ts,id,v\n+I,0,1,a\n-U,1,1,a\n+U,1,2,a\n", 0, 3, 1, 1, ""},
		"keys of several parts":                          {"a, b", "op,ts,a,b,v\nI,0,x|y,z,1\nI,0,x,y|z,2\nI,0,x,z,3\nD,1,x,z,\n", 0, 4, 1, 2, ""},
		"one odd value":                                  {"id", "op,ts,id,v\nI,0,1,n/a\n" + strings.Repeat("U,0,1,2\n", 10), 0, 11, 1, 1, "changes:2: v counts as text"},
		"codes are not numbers":                          {"id", "op,ts,id,v\nI,0,7,a\nI,0,007,b\n", 0, 2, 1, 2, ""},
		"nothing but a key":                              {"id", "op,ts,id\nI,0,é\nI,0,-3\nU,70,é\n", 0, 3, 2, 2, ""},
		"every row is deleted":                           {"id", "op,ts,id,v\nI,0,-5,1.5\nD,61,-5,\n", 0, 2, 2, 0, ""},
		"values beyond the usual":                        {"id", "op,ts,id,x,d,s\nI,0,1,-0.0,0001-01-01," + strings.Repeat("ü", 200) + "\nI,0,-9223372036854775808,1e300,9999-12-31,\nU,61,1,-1e-300,1969-12-31,\U0010ffff\n", 0, 3, 2, 2, ""},
	} {
		t.Run(name, func(t *testing.T) {
			scenario := fmt.Sprintf("table.key = %q\nphases = [{ trace = { file = 'changes', time = 'ts' } }]\nreads = [{ kind = 'point', every = '1 h' }, { kind = 'range', every = '1 h' }]\n", c.key)
			for _, s := range systems.All {
				scenario += fmt.Sprintf("[[systems]]\nuse = %q\n", s.Name)
			}
			result, err := replay(t, scenario, map[string]string{"changes": c.file})
			if err != nil {
				t.Fatal(err)
			}
			m, warnings := result.Runs[0].Metrics, strings.Join(result.Warnings, "\n")
			if m["load_rows"] != c.load || m["changes"] != c.changes || m["commits"] != c.commits || m["live_rows"] != c.live {
				t.Errorf("%v rows are loaded, and %v changes in %v commits leave %v", m["load_rows"], m["changes"], m["commits"], m["live_rows"])
			}
			if !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("the warnings are %q", warnings)
			}
		})
	}
}

func TestBatchesPhasesAndSweeps(t *testing.T) {
	result, err := replay(t, `
table.key = "id"
phases = [{ trace = "a.csv", batch = 2 }, { duration = "5 min", rate = 0 }, { trace = "b.csv", batch = 2 }]
systems = [{ use = "paimon" }, { use = "dv", commit_every = "1 h" }]
sweep = { "table.codec" = ["zstd", "none"] }`, map[string]string{"a.csv": "op,id,v\nI,1,a\nI,2,a\nI,3,a\n", "b.csv": "id,w,op\n1,5,U\n"})
	if err != nil {
		t.Fatal(err)
	}
	if own, gathered := result.Runs[0].Metrics, result.Runs[1].Metrics; own["commits"] != 3 || gathered["commits"] != 1 || gathered["live_rows"] != 3 || result.Phases[2].EndSeconds != 8*60 {
		t.Errorf("%v and %v commits, in the phases %v", own["commits"], gathered["commits"], result.Phases)
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const scenario = "table.key = 'id'\n[[phases]]\ntrace = { file = 'changes', time = 'ts' }\n"
	for _, c := range [][3]string{
		{scenario, "op,ts,id\nI,0,1\nI,1767225600,2\n", "changes:3: this change is 29.5M commits after the first"},
		{scenario, "op,ts,id\nI,0,1.23457E+15\n", "a spreadsheet may have rounded it"},
		{scenario, "op,ts,id\nr,0,1\n", "holds no change"},
		{scenario, "", "no change to replay"},
		{strings.Replace(scenario, ", time = 'ts'", "", 1), "op,id\nI,1\n", "changes:2: this change has no time"},
		{strings.Replace(scenario, "'changes'", "'nowhere'", 1), "", "nowhere: no such file"},
		{scenario + "[[reads]]\nkind = 'filter'\ncolumn = 'prise'", "op,ts,id,price\nI,0,1,2\n", `did you mean "price"`},
	} {
		if _, err := replay(t, c[0], map[string]string{"changes": c[1]}); err == nil || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), "replay.toml:") {
			t.Errorf("%q gives %v, want %q", c[1], err, c[2])
		}
	}
}
