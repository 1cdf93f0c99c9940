package simulator

import (
	"context"
	"sync"
	"time"
)

// windDown is how long a run gets to notice that its context has ended. Most of its work does so
// within milliseconds, but a step in memory, such as the sorting of a large load, can take a minute.
const windDown = 500 * time.Millisecond

// orAbandon returns what work does, unless that is still going windDown after ctx has ended. The
// work is then left to end by itself, and reports no more progress.
func (l *Lab) orAbandon(ctx context.Context, work func(*Lab) (*Result, error)) (*Result, error) {
	lab := *l
	var lock sync.Mutex
	var abandoned bool
	if progress := l.options.Progress; progress != nil {
		lab.options.Progress = func(done, total int) {
			lock.Lock()
			defer lock.Unlock()
			if !abandoned {
				progress(done, total)
			}
		}
	}
	var result *Result
	ended := make(chan error, 1)
	go func() {
		var err error
		result, err = work(&lab)
		ended <- err
	}()
	late := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(windDown, func() { close(late) }) })()
	select {
	case err := <-ended:
		return result, err
	case <-late:
		lock.Lock()
		defer lock.Unlock()
		abandoned = true
		return nil, ctx.Err()
	}
}
