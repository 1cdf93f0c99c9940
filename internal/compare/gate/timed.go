package gate

import (
	"fmt"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/wabench/wabench/internal/stats/series"
)

const (
	// alpha is the chance that any test of a comparison finds a change in mere noise.
	alpha = 0.05
	// minSamples is the least on each side with which the U test can reach alpha.
	minSamples = 4
)

// timing is a timed figure that both results have.
type timing struct {
	Change
	better        string
	before, after []float64
}

// testTimings adds the timed figures whose samples differ by the Mann-Whitney U test, and whose
// medians differ by more than the tolerance.
func (c *Comparison) testTimings(timings []timing) {
	hasFewSamples := func(t timing) bool { return min(len(t.before), len(t.after)) < minSamples }
	for _, t := range timings {
		if c.TimedTolerance != nil && hasFewSamples(t) && slices.Contains(c.Metrics, t.Metric) {
			c.Problems = append(c.Problems, fmt.Sprintf("%s: %s has fewer than %d samples, too few to test", name(t.Label, t.Point), t.Metric, minSamples))
		}
	}
	timings = slices.DeleteFunc(timings, hasFewSamples)
	c.Tested = len(timings)
	tolerance, fatal := c.Tolerance, c.TimedTolerance != nil
	if fatal {
		tolerance = *c.TimedTolerance
		if c.Tested == 0 {
			c.Problems = append(c.Problems, "timed figures were to be gated, but none has enough samples in both results")
		}
	}
	sample := func(values []float64) *benchmath.Sample {
		return benchmath.NewSample(values, &benchmath.DefaultThresholds)
	}
	for _, t := range timings {
		p := benchmath.AssumeNothing.Compare(sample(t.before), sample(t.after)).P
		t.Old = series.Quantile(0.5, t.before)
		// The tests share alpha (Bonferroni), or a dozen would raise a false alarm every other time.
		if p < alpha/float64(c.Tested) && t.judge(series.Quantile(0.5, t.after), t.Old, t.better, tolerance) {
			t.P, t.Fails = &p, fatal && t.Status == Worse
			c.Changes = append(c.Changes, t.Change)
		}
	}
}
