package tune

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// trial is a point that has been run.
type trial struct {
	point point
	grade
}

// search walks along one knob at a time for as long as that gains, and spends what is left of its
// budget on moving two at once. The figures are steps and plateaus, so slopes are of no use.
type search struct {
	// sizes says how many values each knob has.
	sizes   []int
	budget  int
	measure func(point) (grade, error)

	best trial
	// trials start with the default, which is not charged to the budget.
	trials []trial
	// seen has nil for a point that was skipped.
	seen    map[string]*grade
	skipped int
}

func (s *search) run(start trial) error {
	s.best, s.trials, s.seen = start, []trial{start}, map[string]*grade{fmt.Sprint(start.point): &start.grade}
	if err := s.descend(); err != nil || len(s.sizes) == 0 {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	// Draws are bounded, since a small space runs out before the budget does.
	for draws := 0; draws < 20*s.budget && !s.spent(); draws++ {
		p := slices.Clone(s.best.point)
		for range 2 {
			i := random.IntN(len(p))
			p[i] = min(max(p[i]+[]int{-2, -1, 1, 2}[random.IntN(4)], 0), s.sizes[i]-1)
		}
		moved, _, err := s.visit(p)
		if moved {
			err = s.descend()
		}
		if err != nil {
			return err
		}
	}
	return s.prune(start.point)
}

func (s *search) spent() bool { return len(s.trials) > s.budget }

// visit moves to a point if it is clearly better. Flat says that it is not clearly worse either.
func (s *search) visit(p point) (moved, flat bool, err error) {
	key := fmt.Sprint(p)
	g, seen := s.seen[key]
	if !seen && !s.spent() {
		measured, err := s.measure(p)
		if err == nil {
			g, s.trials = &measured, append(s.trials, trial{p, measured})
		} else if s.skipped++; !errors.Is(err, errSkipped) {
			return false, false, err
		}
		s.seen[key] = g
	}
	if g == nil {
		return false, false, nil
	}
	if g.beats(s.best.grade) {
		s.best = trial{p, *g}
		return true, false, nil
	}
	return false, !s.best.beats(*g), nil
}

// descend goes over the knobs until none gains.
func (s *search) descend() error {
	for gained := true; gained; {
		gained = false
		for i := range s.sizes {
			for _, step := range []int{1, -1} {
				moved, err := s.walk(i, step)
				if err != nil {
					return err
				}
				if gained = gained || moved; moved {
					break
				}
			}
		}
	}
	return nil
}

// walk follows a knob in one direction. From a plateau it tries the far end.
func (s *search) walk(knob, step int) (gained bool, err error) {
	end := max(step, 0) * (s.sizes[knob] - 1)
	for s.best.point[knob] != end {
		moved, flat, err := s.visit(s.best.point.with(knob, s.best.point[knob]+step))
		if flat {
			moved, _, err = s.visit(s.best.point.with(knob, end))
		}
		if !moved {
			return gained, err
		}
		gained = true
	}
	return gained, nil
}

// prune puts back each knob that makes no clear difference, such as one that came along with a
// move of two. This is no search for gains, so it is outside the budget.
func (s *search) prune(start point) error {
	lowest := s.best.grade
	for i := range start {
		if s.best.point[i] == start[i] {
			continue
		}
		p := s.best.point.with(i, start[i])
		g, seen := s.seen[fmt.Sprint(p)]
		if !seen {
			measured, err := s.measure(p)
			if errors.Is(err, errSkipped) {
				continue
			} else if err != nil {
				return err
			}
			g = &measured
		}
		if g != nil && !lowest.beats(*g) {
			s.best = trial{p, *g}
		}
	}
	return nil
}

// finalists returns the best point and the next best, so far as they beat the default.
func (s *search) finalists(most int) []trial {
	all := slices.DeleteFunc(slices.Clone(s.trials), func(t trial) bool { return slices.Equal(t.point, s.best.point) })
	slices.SortStableFunc(all, func(a, b trial) int {
		return cmp.Or(cmp.Compare(a.fault, b.fault), cmp.Compare(a.amount, b.amount))
	})
	all = slices.DeleteFunc(append([]trial{s.best}, all...), func(t trial) bool { return !t.beats(s.trials[0].grade) })
	return all[:min(most, len(all))]
}

func (p point) with(knob, value int) point {
	p = slices.Clone(p)
	p[knob] = value
	return p
}
