package scenarios

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/text/units"
)

// figure ties a key of [environment] to its field, for reading and for printing.
type figure struct {
	key   string
	read  func(section)
	write func() *node
}

func bind[T any](key string, field *T, parse parser[T], show func(T) *node) figure {
	return figure{
		key:   key,
		read:  func(s section) { *field = get(s, key, *field, parse) },
		write: func() *node { return show(*field) },
	}
}

func (e *Environment) figures() []figure {
	latency := within(units.Duration, 0, maxLatency, units.ExactDuration)
	speed := within(rateOf(true, "90 MB/s"), kilobyte, maxRate, func(x float64) string { return speedNode(x).text })
	merging := within(rateOf(false, "5M/s"), 1, maxRate, func(x float64) string { return rateNode(x).text })
	price := within(dollars, 0, maxPrice, units.ExactNumber)
	return []figure{
		bind("writers", &e.Writers, workersOrAuto, workersNode),
		bind("compactors", &e.Compactors, workersOrAuto, workersNode),
		bind("readers", &e.Readers, count(1, maxWorkers), countNode),
		either("billing", &e.Shared, "dedicated", "shared"),
		bind("driver", &e.Driver, count(0, maxWorkers), countNode),
		bind("startup", &e.Startup, latency, durationNode),
		bind("get_latency", &e.GetLatency, latency, durationNode),
		bind("put_latency", &e.PutLatency, latency, durationNode),
		bind("commit_latency", &e.CommitLatency, latency, durationNode),
		bind("read_speed", &e.ReadBytesPerSecond, speed, speedNode),
		bind("write_speed", &e.WriteBytesPerSecond, speed, speedNode),
		bind("decode_speed", &e.DecodeBytesPerSecond, speed, speedNode),
		bind("encode_speed", &e.EncodeBytesPerSecond, speed, speedNode),
		bind("merge_rate", &e.MergeRowsPerSecond, merging, rateNode),
		bind("shuffle_speed", &e.ShuffleBytesPerSecond, speed, speedNode),
		bind("overhead", &e.Overhead, within(units.Number, 0, maxOverhead, units.ExactNumber), numberNode),
		either("cache", &e.Cold, "warm", "cold"),
		bind("storage_price", &e.StorageGBMonth, price, numberNode),
		bind("put_price", &e.PutsPer1000, price, numberNode),
		bind("get_price", &e.GetsPer1000, price, numberNode),
		bind("write_price", &e.WriteGB, price, numberNode),
		bind("read_price", &e.ReadGB, price, numberNode),
		bind("worker_price", &e.WorkerHour, price, numberNode),
	}
}

// either binds a flag that is spelled as one of two words.
func either(key string, field *bool, off, on string) figure {
	parse := func(text string) (bool, error) {
		word, err := oneOf(off, on)(text)
		return word == on, err
	}
	return bind(key, field, parse, func(isOn bool) *node { return textNode(map[bool]string{false: off, true: on}[isOn]) })
}

var workersOrAuto = orWord(wordAuto, Auto, count(1, maxWorkers))

func workersNode(n int) *node {
	if n == Auto {
		return textNode(wordAuto)
	}
	return countNode(n)
}

// EnvironmentOf is the environment with a system's own workers.
func (s *Scenario) EnvironmentOf(system System) Environment {
	e := s.Environment
	e.Writers, e.Compactors = cmp.Or(system.Writers, e.Writers), cmp.Or(system.Compactors, e.Compactors)
	return e
}

// Unsized is the environment with the workers that stand for [Auto] where no simulation can choose them.
func (e Environment) Unsized() Environment {
	if e.Writers == Auto {
		e.Writers = 4
	}
	if e.Compactors == Auto {
		e.Compactors = 2
	}
	return e
}

func dollars(text string) (float64, error) {
	return units.Number(strings.TrimPrefix(strings.TrimSpace(text), "$"))
}

func decodeEnvironment(s section) Environment {
	profile := get(s, "profile", "s3", oneOf(slices.Sorted(maps.Keys(profiles))...))
	e := profiles[profile]
	e.Profile = profile
	e.Writers, e.Compactors, e.Readers = Auto, Auto, defaultReaders
	e.Driver, e.Startup = defaultDriver, defaultStartup
	for _, f := range e.figures() {
		f.read(s)
	}
	return e
}
