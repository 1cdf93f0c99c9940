package cohort

import (
	"math"

	"github.com/wabench/wabench/internal/workload/cohorts"
)

// With this many hot rows to a file, every file has some, and about as many as it expects.
const manyHotRows = 8

// placeHotRows decides how many of the hottest rows each file has, where they are so few that chance
// leaves files without any. Those rows change time and again, and must be found in the same files each time.
func (p *Plane) placeHotRows(c changes, candidates []candidate) {
	hazard, wanted := c.Hazard(), float64(c.Updates+c.Deletes)
	if wanted == 0 || hazard == nil || wanted*hazard.HotRows() > manyHotRows*float64(len(candidates))*c.OldKeys() {
		return
	}
	var files []*candidate
	var claims []cohorts.Claim
	var rows, hits, unplacedHits float64
	for i := range candidates {
		file := &candidates[i]
		if file.live < 1 || !hazard.Reaches(file.ages) {
			continue
		}
		e, share := hazard.On(file.liveSpread()), hazard.HotShare(file.liveSpread())
		hits += e.Hit * file.live
		// Among ordered keys, a row's age leaves nothing to chance.
		if share == 0 || share > 0.5 || p.keys.Ordered() && e.Repeated*e.Region < 2*e.Hit {
			continue
		}
		claim := cohorts.Claim{Mean: share * file.live, Most: int64(file.live)}
		if !file.hotPlaced {
			claim.Variance, unplacedHits = claim.Mean, unplacedHits+e.Hit*e.Repeated*file.live
		}
		files, claims, rows = append(files, file), append(claims, claim), rows+claim.Mean
	}
	if c.Share == 1 && hits > 0 {
		// The changes show how many more of them than expected chance has put in this partition.
		rows += (wanted - hits) * unplacedHits / hits
	}
	cohorts.Deal(p.rng, int64(math.Round(rows)), claims)
	for i, file := range files {
		file.hotPlaced = true
		times := float64(claims[i].Got) / claims[i].Mean
		if math.Abs(times-1) < 0.01 {
			continue
		}
		if spread := hazard.WithHot(file.liveSpread(), times); file.marked != nil {
			file.marked.live = spread
		} else {
			file.spread = spread
		}
	}
}
