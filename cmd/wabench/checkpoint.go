package main

import (
	"fmt"
	"io"
	"time"

	"github.com/wabench/wabench/simulator"
)

// workPerSave keeps saving to a tenth of a sweep's time, as each save writes all the runs so far.
const workPerSave = 9

// checkpoints saves the result of a sweep or a search as it goes, so that a kill loses little.
type checkpoints struct {
	dir    string
	stderr io.Writer

	next   time.Time
	warned bool
}

func (c *checkpoints) keep(save func() error) {
	start := time.Now()
	if start.Before(c.next) {
		return
	}
	// The work goes on, since its result can still be printed.
	if err := save(); err != nil && !c.warned {
		c.warned = true
		fmt.Fprintln(c.stderr, "warning: cannot save the result so far:", err)
	}
	c.next = time.Now().Add(workPerSave * time.Since(start))
}

func (c *checkpoints) save(result *simulator.Result) {
	c.keep(func() error { return saveUnfinished(c.dir, result) })
}
