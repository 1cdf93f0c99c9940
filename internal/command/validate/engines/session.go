package engines

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/wabench/wabench/internal/storage/scratch"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/systems"
)

//go:embed drivers/*.py drivers/*.java
var drivers embed.FS

// exitDelay is how long a process that has lost its parent gets to go. Spark's JVM goes by itself
// when the Python that started it does.
const exitDelay = 15 * time.Second

// Session is a running engine. It is not safe for concurrent use.
type Session struct {
	// Counts are those of the last answer, from an engine that counts its own table.
	Counts map[string]float64

	ctx      context.Context
	engine   *Engine
	scratch  *scratch.Folder
	process  *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
	// recent holds the last lines that the engine logged. It is complete once the process has ended.
	recent []string
	ended  bool
}

// Usage is what some statements took.
type Usage struct {
	Seconds float64 `json:"seconds"`
	// CPUSeconds is that of Spark's tasks, or of any other engine's process, without a JVM's compilers.
	CPUSeconds float64 `json:"cpu_seconds"`
	// ReadBytes is all that the process read but for shuffles, its batch and its own code included. It
	// is zero except on Linux, and for Spark on a cluster.
	ReadBytes int64 `json:"read_bytes,omitempty"`
	// The rest is Spark's. DriverSeconds is its JVM's other CPU time, garbage collection included and
	// JIT compilation not. It is zero except on Linux.
	DriverSeconds float64 `json:"driver_seconds,omitempty"`
	Stages        int     `json:"stages,omitempty"`
	Tasks         int     `json:"tasks,omitempty"`
	ShuffleBytes  int64   `json:"shuffle_bytes,omitempty"`
}

// Plus adds two.
func (u Usage) Plus(o Usage) Usage {
	return Usage{
		u.Seconds + o.Seconds, u.CPUSeconds + o.CPUSeconds, u.ReadBytes + o.ReadBytes,
		u.DriverSeconds + o.DriverSeconds, u.Stages + o.Stages, u.Tasks + o.Tasks, u.ShuffleBytes + o.ShuffleBytes,
	}
}

// Start installs the engine if need be, and starts it. The end of ctx ends it. The caller must
// close the session.
func (e *Engine) Start(ctx context.Context, o Options) (_ *Session, err error) {
	python, tag, err := findPython(ctx)
	if err != nil {
		return nil, err
	}
	have, err := e.install(ctx, python, tag, o)
	if err != nil {
		return nil, err
	}
	var s3 store.S3Settings
	if o.onS3() {
		if s3, err = store.S3FromEnvironment(); err != nil {
			return nil, err
		}
	}
	javaSettings, err := e.javaSettings(o, s3, have)
	if err != nil {
		return nil, err
	}
	s := &Session{ctx: ctx, engine: e}
	if s.scratch, err = scratch.NewFolder(""); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if err := os.CopyFS(s.scratch.Path, drivers); err != nil {
		return nil, err
	}
	// -S leaves the machine's own packages out.
	process := command(ctx, python, "-S", filepath.Join(s.scratch.Path, filepath.FromSlash(path.Join("drivers", e.driver))))
	process.Dir, process.Env, process.WaitDelay = s.scratch.Path, environment(o, s3, have.packages, s.scratch.Path), exitDelay
	process.Stderr = &lines{each: func(line string) {
		if !stackFrame.MatchString(line) {
			s.recent = append(s.recent[max(len(s.recent)-4*shownLines, 0):], line)
		}
	}}
	if s.requests, err = process.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	s.process, s.answers = process, json.NewDecoder(answers)
	settings := e.sparkSettings(o, s3, have.sparkJars, s.scratch.Path)
	maps.Copy(settings, javaSettings)
	if _, err := s.ask(map[string]any{"settings": settings}); err != nil {
		if s.end(); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// Spark's launcher says why in its log only.
		return nil, fmt.Errorf("%s did not start: %w%s", e.Name, err, s.complaints())
	}
	return s, nil
}

// Run executes statements in order.
func (s *Session) Run(statements ...systems.Statement) (Usage, error) {
	statements = append([]systems.Statement{}, statements...)
	for i, statement := range statements {
		if statement.Flink {
			statements[i] = systems.Statement{Text: fmt.Sprintf("flink_sql(%q)", statement.Text), Python: true}
		}
	}
	return s.ask(map[string]any{"statements": statements})
}

func (s *Session) ask(request map[string]any) (Usage, error) {
	var answer struct {
		Usage
		Counts map[string]float64 `json:"counts"`
		Error  string             `json:"error"`
	}
	err := json.NewEncoder(s.requests).Encode(request)
	if err == nil {
		err = s.answers.Decode(&answer)
	}
	switch {
	case s.ctx.Err() != nil:
		return Usage{}, s.ctx.Err()
	case err != nil:
		s.end()
		return Usage{}, fmt.Errorf("%s ended early (%s), saying:\n%s", s.engine.Name, s.process.ProcessState, lastLines(strings.Join(s.recent, "\n")))
	case answer.Error != "":
		return Usage{}, errors.New(withoutFrames(answer.Error))
	}
	s.Counts = answer.Counts
	return answer.Usage, nil
}

var stackFrame = regexp.MustCompile(`^\s+(at |\.\.\. |Suppressed: )|^An error occurred while calling`)

// withoutFrames keeps the first lines of an exception and its causes.
func withoutFrames(message string) string {
	var kept []string
	for line := range strings.SplitSeq(message, "\n") {
		if !stackFrame.MatchString(line) && strings.TrimSpace(line) != "" && len(kept) < shownLines {
			kept = append(kept, strings.TrimPrefix(line, ": "))
		}
	}
	return strings.Join(kept, "\n")
}

var complaint = regexp.MustCompile(`ERROR|Exception|Error:`)

func (s *Session) complaints() (text string) {
	for _, line := range s.recent {
		if complaint.MatchString(line) {
			text += "\n" + line
		}
	}
	return text
}

// end waits until the driver and its JVM are gone, since both hold the log open.
func (s *Session) end() {
	if s.process != nil && !s.ended {
		s.ended = true
		_ = s.requests.Close()
		// The command stops watching the context when the driver ends, and its JVM may linger.
		stop := sync.OnceValue(func() error { return stopGroup(s.process.Process) })
		forget := context.AfterFunc(s.ctx, func() { _ = stop() })
		err := s.process.Wait() // a failure has shown in a request
		if !forget() || err != nil {
			_ = stop() // there may be nothing left to stop
		}
	}
}

// Close ends the engine and removes its scratch files.
func (s *Session) Close() error {
	s.end()
	return s.scratch.Remove()
}
