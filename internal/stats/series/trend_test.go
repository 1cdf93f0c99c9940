package series

import (
	"math"
	"testing"
)

// digits has one value a second.
func digits(text string) (s Steps) {
	for i, digit := range text {
		value := float64(digit - '0')
		if digit == '-' {
			value = math.NaN()
		}
		s.Times, s.Values = append(s.Times, float64(i)), append(s.Values, value)
	}
	return s
}

func TestGrowth(t *testing.T) {
	for values, want := range map[string]float64{
		"00112233445566778": 2,
		"00001313242435353": 1, // with teeth
		"12341234123412341": 0,
		"11111111999999999": 0, // one step
		"00001919292939393": 0, // under a ceiling
		"0000----222233333": 0,
		"":                  0,
	} {
		if got := digits(values).Growth(); got != want {
			t.Errorf("%s: got %v, want %v", values, got, want)
		}
	}
}

func TestPaceOfShortRuns(t *testing.T) {
	for lag, want := range map[string]Pace{
		"00000000000000000": KeepsUp,
		"00999876543210000": CatchesUp,
		"03210032100000321": CatchesUp, // it stops inside a tooth
		"00000000000000004": CatchesUp,
		"00000000000000009": FallsBehind, // it has waited for over half of the run
		"00112233445566778": FallsBehind,
		"00999988887777666": RunsLate, // it drains, but has not
		"00000000000000123": FallsBehind,
		"00111111111111119": FallsBehind, // each commit takes nine times as long as the last
		"01234567890012345": FallsBehind, // no longer than before, but over a quarter of the run
	} {
		if got := PaceOf(digits(lag), 1); got != want {
			t.Errorf("%s: got pace %d, want %d", lag, got, want)
		}
	}
}

func TestPaceOfAHundredCommits(t *testing.T) {
	for name, c := range map[string]struct {
		lag  func(minute float64) float64
		want Pace
	}{
		"slowly growing":         {func(m float64) float64 { return 2 * m }, FallsBehind},
		"within an interval":     {func(m float64) float64 { return m / 10 }, KeepsUp},
		"settling":               {func(m float64) float64 { return 300 * (1 - math.Pow(0.9, m)) }, RunsLate},
		"settled, with teeth":    {func(m float64) float64 { return 70 + math.Mod(10*m, 60) }, RunsLate},
		"growing, with teeth":    {func(m float64) float64 { return 10*m + 50*math.Mod(m+9, 10) }, FallsBehind},
		"a burst that drains":    {func(m float64) float64 { return max(0, 600-30*math.Abs(m-50)) }, CatchesUp},
		"a burst that does not":  {func(m float64) float64 { return max(0, 600-15*math.Abs(m-70)) }, RunsLate},
		"stopped inside a spell": {func(m float64) float64 { return 100 * max(0, math.Mod(m+19, 20)-14) }, CatchesUp},
		"the last commit waits":  {func(m float64) float64 { return 30 * max(0, m-99) }, KeepsUp},
	} {
		var lag Steps
		for minute := 0.0; minute <= 100; minute++ {
			lag.Times, lag.Values = append(lag.Times, 60*minute), append(lag.Values, c.lag(minute))
		}
		if got := PaceOf(lag, 60); got != c.want {
			t.Errorf("%s: got pace %d, want %d", name, got, c.want)
		}
	}
}

func TestALagThatGrowsWithItsTableIsNotFallingBehind(t *testing.T) {
	for secondsAnHour, want := range map[float64]Pace{3: RunsLate, 60: FallsBehind} {
		var lag Steps
		for hour := 0.0; hour <= 168; hour++ {
			lag.Times, lag.Values = append(lag.Times, 3600*hour), append(lag.Values, secondsAnHour*hour)
		}
		if got := PaceOf(lag, 60); got != want {
			t.Errorf("%v s an hour: got pace %d, want %d", secondsAnHour, got, want)
		}
	}
}

func TestOneWaitForMostOfTheRunIsFallingBehind(t *testing.T) {
	const hour = 3600
	lag := Steps{Times: []float64{0, hour, 3 * hour, 5.99 * hour, 6 * hour}, Values: []float64{0, 0, 0, 0, 5 * hour}}
	if got := PaceOf(lag, 60); got != FallsBehind {
		t.Errorf("got pace %d", got)
	}
}
