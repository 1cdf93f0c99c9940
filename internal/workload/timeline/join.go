package timeline

import "time"

// Joined is one commit of a system, and the workload's commits that it takes in.
type Joined struct {
	// Commit has no Parts. Its Interval reaches back to the oldest of its changes.
	Commit
	Of []Commit
}

// Join returns the commits of a system that commits at the multiples of an interval, and at the
// end of the run. With zero they are the workload's own.
func (t *Timeline) Join(every time.Duration) []Joined {
	var all []Joined
	first := 0
	for i, c := range t.Commits {
		due := c.Time
		if every > 0 && due%every != 0 {
			due += min(every-due%every, t.End-due)
		}
		if len(all) == 0 || all[len(all)-1].Time != due {
			all, first = append(all, Joined{Commit: Commit{Time: due}}), i
		}
		last := &all[len(all)-1]
		last.Phase, last.Of = c.Phase, t.Commits[first:i+1]
		last.Interval = max(last.Interval, due-c.Time+c.Interval)
	}
	return all
}
