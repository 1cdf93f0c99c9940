package cohorts

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
)

const draws = 40_000

func wantNear(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s = %.4g, want %.4g ± %.2g", what, got, want, within)
	}
}

func TestDrawHasItsMeanAndVariance(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, want := range [][2]float64{{0.02, 0.02}, {0.5, 0.25}, {3, 3}, {6, 1.5}, {500, 0}, {500, 4}, {80, 40}, {1e10, 1e10}} {
		counts := make([]float64, draws)
		for i := range counts {
			counts[i] = float64(Draw(rng, want[0], want[1]))
		}
		mean, variance := stat.MeanVariance(counts, nil)
		wantNear(t, "mean", mean, want[0], 4*math.Sqrt(want[1]/draws)+0.002)
		wantNear(t, "variance", variance, want[1], 0.15*want[1])
	}
}

// The number of files that k updates touch is what copy-on-write costs.
func TestDealIsMultinomial(t *testing.T) {
	const files = 20
	rng := rand.New(rand.NewPCG(1, 2))
	for _, k := range []int64{1, 5, 20, 80} {
		// The means may be far from the total, as in a partition that seldom has an update.
		for _, mean := range []float64{0.001, float64(k) / files} {
			var touched, first float64
			for range draws / 10 {
				claims := make([]Claim, files)
				for i := range claims {
					claims[i] = Claim{Mean: mean, Variance: mean, Most: k}
				}
				sum := Deal(rng, k, claims)
				for _, c := range claims {
					sum, touched = sum+c.Got, touched+float64(min(c.Got, 1))
				}
				if first += float64(claims[0].Got); sum != k {
					t.Fatalf("dealt %d of %d", sum, k)
				}
			}
			want := files * (1 - math.Pow(1-1.0/files, float64(k)))
			wantNear(t, "files touched", touched/(draws/10), want, 0.015*want)
			wantNear(t, "the first file's share", first/(draws/10), float64(k)/files, 4*math.Sqrt(float64(k)/files/(draws/10)))
		}
	}
}

func TestDealFillsWhatIsCertainAndRespectsRoom(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	claims := []Claim{{Mean: 100, Most: 100}, {Mean: 3, Variance: 3, Most: 1000}, {Most: 1000}}
	if left := Deal(rng, 110, claims); left != 0 || claims[0].Got != 100 || claims[1].Got != 10 {
		t.Errorf("left %d of %+v", left, claims)
	}
	if left := Deal(rng, 1200, claims); left != 100 || claims[2].Got != 0 {
		t.Errorf("left %d of %+v", left, claims)
	}
}
