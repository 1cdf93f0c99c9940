package cohorts

import (
	"math"
	"math/rand/v2"
)

// Draw returns a count with a given mean and, as nearly as a binomial allows, a given variance.
// gonum's binomial takes no fractional number of trials, and several times as long.
func Draw(rng *rand.Rand, mean, variance float64) int64 {
	const normalFrom, poissonBelow = 9, 1e-6
	if mean <= 0 {
		return 0
	}
	if variance = min(max(variance, 0), mean); variance >= normalFrom {
		return int64(max(mean+math.Sqrt(variance)*rng.NormFloat64()+0.5, 0))
	}
	p := max(1-variance/mean, poissonBelow)
	trials := math.Floor(mean/p + rng.Float64())
	if p > 0.5 {
		return int64(trials) - successes(rng, trials, 1-p)
	}
	return successes(rng, trials, p)
}

// successes inverts a binomial distribution whose mean is small.
func successes(rng *rand.Rand, trials, p float64) int64 {
	u := rng.Float64()
	if u < 1-trials*p {
		return 0 // most draws of a rare event end here, without a logarithm
	}
	k, odds := 0.0, p/(1-p)
	for chance := math.Exp(trials * math.Log1p(-p)); u >= chance && k < trials && chance > 0; k++ {
		u -= chance
		chance *= (trials - k) / (k + 1) * odds
	}
	return int64(k)
}

// Extremes draws the lowest and the highest of n values that are spread evenly from 0 to 1.
func Extremes(rng *rand.Rand, n float64) (low, high float64) {
	low = 1 - math.Pow(rng.Float64(), 1/n)
	if n < 1.5 {
		return low, low
	}
	return low, low + (1-low)*math.Pow(rng.Float64(), 1/(n-1))
}

// Claim is what one of several takers expects of a count.
type Claim struct {
	Mean, Variance float64
	// Most is all that it has room for, and Got what [Deal] gives it.
	Most, Got int64
}

// slack lets a claim without variance give or take a little, so that a total always has a place.
const slack = 1e-3

func (c Claim) give() float64 { return c.Variance + slack*c.Mean }

// Deal draws each claim's part of a total that has been drawn already. The difference between the
// total and the sum of the means goes to the claims that vary. It returns what had no room.
func Deal(rng *rand.Rand, total int64, claims []Claim) (left int64) {
	var mean, give float64
	last := -1
	for i := range claims {
		if c := &claims[i]; c.Mean > 0 {
			mean, give, last = mean+c.Mean, give+c.give(), i
		}
		claims[i].Got = 0
	}
	for i := 0; i <= last && total > 0; i++ {
		c := &claims[i]
		if c.Mean <= 0 {
			continue
		}
		if c.Got = total; i < last {
			share := min(c.give()/give, 1)
			extra := (float64(total) - mean) * share
			if !(give > 0) || mean-float64(total) > give {
				extra = (float64(total)/mean - 1) * c.Mean
			}
			c.Got = Draw(rng, c.Mean+extra, (c.Variance+extra*c.Variance/c.give())*(1-share))
		}
		c.Got = min(c.Got, total, c.Most)
		total, mean, give = total-c.Got, max(mean-c.Mean, c.Mean*roundingError), max(give-c.give(), c.Mean*roundingError)
	}
	// What the last claim could not take goes to those that expect the most beyond what they got.
	for total > 0 {
		best := -1
		for i, c := range claims {
			if c.Mean > 0 && c.Got < c.Most && (best < 0 || c.Mean-float64(c.Got) > claims[best].Mean-float64(claims[best].Got)) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		more := min((total+1)/2, claims[best].Most-claims[best].Got)
		claims[best].Got, total = claims[best].Got+more, total-more
	}
	return total
}
