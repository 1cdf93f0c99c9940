package scenarios

import (
	"strings"
	"testing"
	"time"
)

func parsePhases(t *testing.T, phases string, sets ...string) *Scenario {
	t.Helper()
	s, err := Parse("test.toml", []byte("table.rows = 100\nphases = ["+phases+"]"), sets...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestIsSteady(t *testing.T) {
	for phases, want := range map[string]bool{
		`{ commits = 5, rate = "1/s" }`:                                            true,
		`{ duration = "1 h", batch = 5 }`:                                          true,
		`{ commits = 5, batch = 5 }`:                                               false,
		`{ commits = 5, rate = "1/s" }, { commits = 1, batch = 9, every = "1 d" }`: true,
		`{ commits = 5, rate = "1/s" }, { commits = 5, rate = "2/s" }`:             false,
	} {
		if got := parsePhases(t, phases).IsSteady(); got != want {
			t.Errorf("%s: got %t", phases, got)
		}
	}
}

func TestTheLastPhaseIsCarriedOn(t *testing.T) {
	s := parsePhases(t, `{ commits = 40, batch = 9 }, { commits = 20, batch = 1 }, { commits = 1, batch = 1, every = "1 h" }`, `reads=[{kind="incremental"}]`)
	long := s.CarriedOn(48 * time.Hour)
	if long.Length() != 48*time.Hour || long.Phases[0].Commits != 40 || long.Phases[2].Commits != 1 || long.Reads[0].Every != 6*time.Minute {
		t.Errorf("got %+v and %+v", long.Phases, long.Reads)
	}
	if s.Length() != time.Hour || s.Reads[0].Every != 0 {
		t.Errorf("the scenario itself changed: %+v and %+v", s.Phases, s.Reads)
	}
}

func TestLongest(t *testing.T) {
	for limit, c := range map[string]struct {
		set  string
		want time.Duration
	}{
		"commits":          {"phases.0.commit_every=100ms", 1e7 * 100 * time.Millisecond},
		"changes":          {"phases.0.rate=10M/s", 1e6 * time.Second},
		"turns of expiry":  {"maintenance.expire_every=2s", 2e6 * time.Second},
		"rounds of a read": {`reads=[{kind="scan",every="1s"}]`, 1e6 * time.Second},
	} {
		got, why := parsePhases(t, `{ duration = "1 h", rate = "1/s" }`, c.set).Longest()
		if got > c.want || got < c.want-time.Second || !strings.HasSuffix(why, limit) {
			t.Errorf("%s: got %v, for the limit of %s", c.set, got, why)
		}
	}
}
