package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/wabench/wabench/internal/text/units"
)

// firstLine is how long work goes on before its progress is first written to a pipe or a file. The wait
// then doubles, up to longestSilence.
const firstLine, longestSilence = 30 * time.Second, 10 * time.Minute

// progress draws a bar on a terminal, and writes a line now and then anywhere else.
type progress struct {
	label string
	to    io.Writer

	started  time.Time
	lastLine time.Duration
	screen   *mpb.Progress
	bar      *mpb.Bar
}

func (p *progress) update(done, total int) {
	if p.started.IsZero() {
		p.start(total)
	}
	if p.bar != nil {
		p.bar.SetCurrent(int64(done))
	} else {
		p.line(time.Since(p.started), done, total)
	}
}

func (p *progress) start(total int) {
	p.started = time.Now()
	if file, ok := p.to.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return
	}
	started := p.started
	left := decor.Any(func(s decor.Statistics) string { return timeLeft(time.Since(started), s.Current, s.Total) })
	p.screen = mpb.New(mpb.WithOutput(p.to), mpb.WithWidth(40))
	p.bar = p.screen.AddBar(int64(total), mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name(p.label+" ")), mpb.AppendDecorators(decor.Percentage(decor.WC{W: 5}), left))
}

func (p *progress) line(elapsed time.Duration, done, total int) {
	if elapsed-p.lastLine >= min(max(p.lastLine, firstLine), longestSilence) && done < total {
		p.lastLine = elapsed
		fmt.Fprintf(p.to, "%s: %d%% after %s%s\n", p.label, 100*done/total, units.FormatDuration(rounded(elapsed)), timeLeft(elapsed, int64(done), int64(total)))
	}
}

// timeLeft takes the rest to go at the pace so far, once there has been enough to tell.
func timeLeft(elapsed time.Duration, done, total int64) string {
	if done == 0 || elapsed < 3*time.Second {
		return ""
	}
	const longest = 365 * 24 * time.Hour
	left := min(float64(elapsed)*float64(total-done)/float64(done), float64(longest))
	return ", about " + units.FormatDuration(rounded(time.Duration(left))) + " left"
}

// close takes the bar off the screen.
func (p *progress) close() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.screen.Wait()
	}
	*p = progress{label: p.label, to: p.to}
}
