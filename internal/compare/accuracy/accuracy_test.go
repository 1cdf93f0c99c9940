package accuracy

import (
	"reflect"
	"testing"

	"github.com/wabench/wabench/simulator"
)

func TestGaps(t *testing.T) {
	lab, engine := map[string]float64{"a": 110, "b": 0, "c": 5, "d": 0, "e": 1, "f": 9999}, map[string]float64{"a": 100, "b": 0, "c": 0, "d": 7, "f": 10000}
	for metric, want := range map[string]string{"a": "+10%", "b": "-", "c": "only lab", "d": "-100%", "e": "-", "f": "0%"} {
		if got := Format(Gap(lab, engine, metric, metric)); got != want {
			t.Errorf("%s: got %s, want %s", metric, got, want)
		}
	}
}

func TestOnlySystemsThatAreReallyApartAreRanked(t *testing.T) {
	var r simulator.Result
	for _, run := range []struct {
		label, realOf string
		amp           float64
	}{{"a", "", 2}, {"a@real", "a", 1}, {"b", "", 1}, {"b@real", "b", 1.2}, {"c", "", 2}, {"c@real", "c", 1.7}, {"alone", "", 9}} {
		r.Runs = append(r.Runs, simulator.SystemRun{Label: run.label, RealOf: run.realOf, Metrics: map[string]float64{"amp": run.amp}})
	}
	if got, want := Rank(Pairs(&r), "amp", "amp"), (Ranking{Compared: 2, Swapped: [][2]string{{"a", "c"}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
