package scenarios

import (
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
	workers := count(1, maxWorkers)
	latency := within(units.Duration, 0, maxLatency, units.ExactDuration)
	speed := within(rateOf(true, "90 MB/s"), kilobyte, maxRate, func(x float64) string { return speedNode(x).text })
	merging := within(rateOf(false, "5M/s"), 1, maxRate, func(x float64) string { return rateNode(x).text })
	price := within(dollars, 0, maxPrice, units.ExactNumber)
	return []figure{
		bind("writers", &e.Writers, workers, countNode),
		bind("compactors", &e.Compactors, workers, countNode),
		bind("readers", &e.Readers, workers, countNode),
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
		bind("cache", &e.Cold, isCold, func(cold bool) *node { return textNode(cacheWords[cold]) }),
		bind("storage_price", &e.StorageGBMonth, price, numberNode),
		bind("put_price", &e.PutsPer1000, price, numberNode),
		bind("get_price", &e.GetsPer1000, price, numberNode),
		bind("write_price", &e.WriteGB, price, numberNode),
		bind("read_price", &e.ReadGB, price, numberNode),
		bind("worker_price", &e.WorkerHour, price, numberNode),
	}
}

var cacheWords = map[bool]string{false: "warm", true: "cold"}

func isCold(text string) (bool, error) {
	word, err := oneOf(cacheWords[false], cacheWords[true])(text)
	return word == cacheWords[true], err
}

func dollars(text string) (float64, error) {
	return units.Number(strings.TrimPrefix(strings.TrimSpace(text), "$"))
}

func decodeEnvironment(s section) Environment {
	profile := get(s, "profile", "s3", oneOf(slices.Sorted(maps.Keys(profiles))...))
	e := profiles[profile]
	e.Profile = profile
	e.Writers, e.Compactors, e.Readers = defaultWriters, defaultCompactors, defaultReaders
	for _, f := range e.figures() {
		f.read(s)
	}
	return e
}
