package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// untilSignal returns a context that ends at Ctrl-C, at a request to terminate, or with the terminal.
func untilSignal() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	return ctx, stop
}

// patience is how long a signal waits for a command that has nothing to save or to clear away.
const patience = 300 * time.Millisecond

type waitKey struct{}

// execute runs a command, and gives up on it soon after ctx ends unless it has called [waitForMe].
// So no reading of input has to watch ctx, as a read from a pipe could not.
func execute(ctx context.Context, command func(context.Context) error) error {
	var wait atomic.Bool
	done := make(chan error, 1)
	go func() { done <- command(context.WithValue(ctx, waitKey{}, &wait)) }()
	late := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, func() { close(late) }) })()
	select {
	case err := <-done:
		return err
	case <-late:
		if wait.Load() {
			return <-done
		}
		return ctx.Err()
	}
}

// waitForMe comes before a command starts to write. It fails if that is too late.
func waitForMe(ctx context.Context) error {
	ctx.Value(waitKey{}).(*atomic.Bool).Store(true)
	return ctx.Err()
}

// printBesidesInterrupt prints what else went wrong on the way out, such as files that stay behind.
func printBesidesInterrupt(w io.Writer, err error) {
	if !errors.Is(err, context.Canceled) {
		if err != nil {
			fmt.Fprintln(w, err)
		}
		return
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			printBesidesInterrupt(w, part)
		}
		return
	}
	printBesidesInterrupt(w, errors.Unwrap(err))
}
