package simulator

// progressSteps is how many a part of the work has.
const progressSteps = 10_000

// during is the lab with its progress fitted between two shares of the whole.
func (l *Lab) during(from, to float64) *Lab {
	lab := *l
	if progress := l.options.Progress; progress != nil {
		reached := 0
		lab.options.Progress = func(done, total int) {
			reached = max(reached, int(progressSteps*(from+(to-from)*float64(done)/float64(total))+0.5))
			progress(reached, progressSteps)
		}
	}
	return &lab
}

// weights compares the time of the simulation that comes first, if there is one, with that of the run.
func (l *Lab) weights() (first, own float64) {
	// A commit on real rows takes about as long as so many simulated ones.
	const realCommit = 800
	own = l.timeline.End.Seconds()
	if l.simulatesHorizon() {
		first = l.horizon.end.Seconds()
	}
	if !l.options.Simulate {
		own *= realCommit
	}
	return first, own
}

// splitProgress gives the horizon and the run each their part of the lab's progress.
func (l *Lab) splitProgress() (horizon, run *Lab) {
	first, own := l.weights()
	return l.during(0, first/(first+own)), l.during(first/(first+own), 1)
}
