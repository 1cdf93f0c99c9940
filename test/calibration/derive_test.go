package calibration

import (
	"flag"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/wabench/wabench/internal/command/validate"
	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/engine"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/test/results"
)

var write = flag.Bool("write", false, "derive the engines' costs from the recordings, and rewrite their file")

// systemsOf lists the systems that measure each connector.
var systemsOf = map[engine.Connector][]string{
	engine.Iceberg: {"iceberg-cow", "iceberg-mor", "iceberg-dv"}, engine.Delta: {"delta-cow"}, engine.DeltaVectors: {"delta-dv"},
	engine.Hudi: {"hudi-cow", "hudi-mor"}, engine.Paimon: {"paimon"}, "delta-rs": {"delta-rs"}, "ducklake": {"ducklake"},
}

var statementOf = map[runtrace.Kind]engine.Statement{
	runtrace.Commit: engine.Merge, runtrace.Compact: engine.Rewrite, runtrace.Expire: engine.Expiry, runtrace.Scan: engine.Query,
}

// step is one statement, as the lab counted it and as the engine ran it.
type step struct {
	scenario, system string
	connector        engine.Connector
	kind             runtrace.Kind
	work             ledger.Work
	real             engines.Usage
	// afterScan says that a scan came just before. It has left Delta's newest snapshot in memory, which
	// in a session that only writes costs a statement most of its time.
	afterScan bool
}

// warmSteps leaves out the first third of a system's steps, while the JVM compiles, and those in which the lab does nothing.
func warmSteps(t *testing.T, scenario string) (steps []step) {
	t.Helper()
	v, err := validate.New(t.Context(), load(t, scenario), validate.Options{Strict: true})
	if err != nil {
		t.Fatal(err)
	}
	lab, err := v.Alone(t.Context(), "file:///warehouse")
	if err != nil {
		t.Fatal(err)
	}
	for connector, systems := range systemsOf {
		for _, system := range systems {
			counted := lab.Steps[system]
			if counted == nil {
				continue
			}
			usages := results.Recorded[[]engines.Usage](t, scenario, system)
			if len(usages) != len(counted) {
				t.Fatalf("%s in %s has %d steps, and its recording %d", system, scenario, len(counted), len(usages))
			}
			for i := len(counted) / 3; i < len(counted); i++ {
				work := counted[i].Lab
				work.Overhead = 0
				if counted[i].Kind != runtrace.Compact || work.Creates > 0 {
					steps = append(steps, step{scenario, system, connector, counted[i].Kind, work, usages[i], counted[i-1].Kind == runtrace.Scan})
				}
			}
		}
	}
	return steps
}

type constant func(*engine.Costs) *float64

var (
	decode  constant = func(c *engine.Costs) *float64 { return &c.Decode }
	encode  constant = func(c *engine.Costs) *float64 { return &c.Encode }
	merge   constant = func(c *engine.Costs) *float64 { return &c.Merge }
	sorting constant = func(c *engine.Costs) *float64 { return &c.Sort }
	shuffle constant = func(c *engine.Costs) *float64 { return &c.Shuffle }
	open    constant = func(c *engine.Costs) *float64 { return &c.Open }
	create  constant = func(c *engine.Costs) *float64 { return &c.Create }
)

// source says that some connectors share a constant, which is what some steps take beyond all their other costs.
type source struct {
	constant   constant
	connectors []engine.Connector
	scenario   string
	kind       runtrace.Kind
	systems    []string
}

func of[T any](items ...T) []T { return items }

var (
	icebergs  = systemsOf[engine.Iceberg]
	deltas    = of("delta-cow", "delta-dv")
	bothDelta = of(engine.Delta, engine.DeltaVectors)
	native    = of[engine.Connector]("delta-rs", "ducklake")
)

// A connector shares a constant that its own steps cannot tell from another.
var sources = []source{
	{decode, of(engine.Iceberg, engine.Paimon), "large", runtrace.Scan, icebergs},
	{decode, bothDelta, "large", runtrace.Scan, deltas},
	{decode, of(engine.Hudi), "large", runtrace.Scan, of("hudi-cow")},
	{decode, native[:1], "large", runtrace.Scan, of("delta-rs")},
	{decode, native[1:], "large", runtrace.Scan, of("ducklake")},

	{merge, of(engine.Iceberg, engine.Paimon), "large", runtrace.Scan, of("paimon")},
	{merge, bothDelta, "large", runtrace.Commit, of("delta-dv")},
	{merge, of(engine.Hudi), "large", runtrace.Scan, of("hudi-mor")},
	{merge, native, "large", runtrace.Commit, of("ducklake")},

	{sorting, append(of(engine.Iceberg), bothDelta...), "large", runtrace.Commit, of("iceberg-mor", "iceberg-dv")},
	{sorting, of(engine.Hudi), "large", runtrace.Commit, of("hudi-mor")},

	{encode, append(of(engine.Iceberg, engine.Paimon), bothDelta...), "large", runtrace.Compact, icebergs},
	{encode, of(engine.Hudi), "large", runtrace.Commit, of("hudi-cow")},
	{encode, native[:1], "large", runtrace.Commit, of("delta-rs")},
	{encode, native[1:], "large", runtrace.Compact, of("ducklake")},

	{shuffle, of(engine.Iceberg, engine.Hudi), "large", runtrace.Commit, of("iceberg-cow")},
	{shuffle, bothDelta, "large", runtrace.Commit, of("delta-cow")},

	{open, of(engine.Iceberg, engine.Paimon), "files", runtrace.Scan, of("iceberg-cow")},
	{open, append(of(engine.Hudi), bothDelta...), "files", runtrace.Scan, of("delta-cow")},
	{open, native[:1], "files", runtrace.Scan, of("delta-rs")},
	{open, native[1:], "files", runtrace.Scan, of("ducklake")},

	{create, of(engine.Iceberg, engine.Paimon, engine.Hudi), "files", runtrace.Commit, of("iceberg-cow")},
	{create, bothDelta, "files", runtrace.Commit, of("delta-cow")},
	{create, native[:1], "files", runtrace.Commit, of("delta-rs")},
	{create, native[1:], "files", runtrace.Commit, of("ducklake")},
}

type costs map[engine.Connector]*engine.Costs

// unexplained is the CPU time of a step beyond what its rows and files cost.
func (c costs) unexplained(s step) float64 {
	return s.real.CPUSeconds + s.real.DriverSeconds - c[s.connector].CPUSeconds(&s.work)
}

// settle moves a constant to where its steps take as long as they did.
func (c costs) settle(src source, steps []step) {
	var unit engine.Costs
	*src.constant(&unit) = 1
	var seconds, amount float64
	for _, s := range steps {
		if s.scenario == src.scenario && s.kind == src.kind && slices.Contains(src.systems, s.system) {
			fixed := c.fixed(s, steps)
			seconds += c.unexplained(s) - fixed.Driver - fixed.Tasks
			amount += unit.CPUSeconds(&s.work)
		}
	}
	value := max(*src.constant(c[src.connectors[0]])+seconds/amount, 0)
	for _, connector := range src.connectors {
		*src.constant(c[connector]) = value
	}
}

// fixed is the cost of a step's statement on the tiny table, shared between driver and tasks as it was
// there. It comes from the tiny steps that are most like it.
func (c costs) fixed(like step, steps []step) engine.Fixed {
	var alike []step
	for _, isAlike := range []func(step) bool{
		func(s step) bool { return s.connector == like.connector && s.afterScan == like.afterScan },
		func(s step) bool { return s.connector == like.connector },
		func(s step) bool {
			return slices.Contains(bothDelta, s.connector) && slices.Contains(bothDelta, like.connector) && s.afterScan == like.afterScan
		},
	} {
		alike = slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.scenario != "tiny" || s.kind != like.kind || !isAlike(s) })
		if len(alike) > 0 {
			break
		}
	}
	var sum engines.Usage
	var seconds float64
	for _, s := range alike {
		sum, seconds = sum.Plus(s.real), seconds+c.unexplained(s)
	}
	if seconds <= 0 {
		return engine.Fixed{}
	}
	fixed := engine.Fixed{Driver: seconds / float64(len(alike)), Width: 1}
	if sum.Stages > 0 {
		fixed.Tasks = fixed.Driver * sum.CPUSeconds / (sum.CPUSeconds + sum.DriverSeconds)
		fixed.Driver -= fixed.Tasks
		fixed.Width = int(math.Round(float64(sum.Tasks) / float64(sum.Stages)))
	}
	return fixed
}

// derive settles one constant after another, over and over, since each depends on the others.
func derive(steps []step) costs {
	c := costs{}
	for connector := range systemsOf {
		c[connector] = &engine.Costs{Fixed: map[engine.Statement]engine.Fixed{}}
	}
	for range 200 {
		for _, src := range sources {
			c.settle(src, steps)
		}
	}
	for connector, own := range c {
		for kind, statement := range statementOf {
			if f := c.fixed(step{connector: connector, kind: kind}, steps); f.Driver > 0 {
				own.Fixed[statement] = engine.Fixed{Driver: twoDigits(f.Driver), Tasks: twoDigits(f.Tasks), Width: f.Width}
			}
		}
	}
	return c
}

func twoDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 2, 64), 64)
	return rounded
}

const header = `# CPU seconds of one vCPU, which "make calibration" writes; docs/engines.md has the method.
# Decode, Encode and Shuffle are for a million bytes, and Merge and Sort for a million keys.
# Open and Create are for a file, and Fixed is for a statement.

`

func TestDerive(t *testing.T) {
	if !*write {
		t.Skip("`make calibration` runs this")
	}
	steps := slices.Concat(warmSteps(t, "tiny"), warmSteps(t, "large"), warmSteps(t, "files"))
	c := derive(steps)
	for _, own := range c {
		for _, constant := range of(decode, encode, merge, sorting, shuffle, open, create) {
			*constant(own) = twoDigits(*constant(own))
		}
	}
	for _, s := range steps {
		fixed, took := c.fixed(s, steps), s.real.CPUSeconds+s.real.DriverSeconds
		t.Logf("%s %s %s: %.2f s for a real %.2f s, and %d shuffled bytes for %d", s.scenario, s.system, s.kind,
			took-c.unexplained(s)+fixed.Driver+fixed.Tasks, took, s.work.ShuffleBytes, s.real.ShuffleBytes)
	}
	data, err := toml.Marshal(c)
	if err == nil {
		err = os.WriteFile("../../internal/engine/costs.toml", append([]byte(header), data...), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
}
