package simulator

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/formats/cow"
)

// stubborn writes its first load, and then does not return until it is told to.
type stubborn struct {
	cow.Strategy
	busy   func()
	resume chan struct{}
	ended  chan error
}

func (d stubborn) Load(p formats.Plane, changes formats.Changes) (formats.Edit, error) {
	edit, err := d.Strategy.Load(p, changes)
	d.busy()
	select {
	case <-d.resume:
		d.ended <- err
	case <-time.After(time.Minute):
		d.ended <- errors.New("the run waited for the work")
	}
	return edit, err
}

func TestACancelledRunDoesNotWaitForWorkInMemory(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir, strategy := t.TempDir(), stubborn{busy: cancel, resume: make(chan struct{}), ended: make(chan error, 1)}
	lab := mustLab(t, brief+use("stubborn"), Options{Store: dir, Plugins: []Plugin{{Name: "stubborn", Base: "iceberg-cow", Strategy: strategy}}})
	if _, err := lab.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want a cancellation", err)
	}
	close(strategy.resume)
	if err := <-strategy.ended; err != nil {
		t.Error(err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("the store holds %v (error: %v)", left, err)
	}
}
