package simulator

import (
	"context"

	"github.com/wabench/wabench/scenarios"
)

// RunSmall checks a scenario as [New] does, with a small reference file, and returns a function that
// runs it without a disk.
func RunSmall(ctx context.Context, s *scenarios.Scenario, simulate bool) (func() (*Result, error), error) {
	lab, err := newLab(s, Options{Simulate: simulate, plan: sharedPlans(ctx)}, testReferenceRows)
	return func() (*Result, error) {
		if simulate {
			return lab.Run(ctx)
		}
		o, err := runInMemory(lab)
		return o.Result, err
	}, err
}
