package workloads

import (
	"math"
	"regexp"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/workload/timeline"
	"github.com/wabench/wabench/scenarios"
)

func valuesOf(loadRows int64, c scenarios.Column) *rows.Column {
	return &loadColumns(NewStream(oneColumn(loadRows, c), nil, 1))[1]
}

func sortKeys(c *rows.Column) []string {
	keys := make([]string, c.Len())
	for i := range keys {
		keys[i] = c.Key(i)
	}
	return keys
}

func TestSchema(t *testing.T) {
	table := oneColumn(1, scenarios.Column{Type: "date"})
	table.Keys, table.Partitions, table.PartitionEvery = "uuid", 2, time.Hour
	for by, name := range map[string]string{"time": "period", "tenant": "tenant"} {
		table.PartitionBy = by
		want := []rows.Field{{Name: "id", Type: rows.String}, {Name: "c", Type: rows.Date, Nullable: true}, {Name: name, Type: rows.Int}}
		if got := NewStream(table, nil, 1).Schema(); !got.Partitioned || !slices.Equal(got.Fields, want) {
			t.Errorf("by %s: %+v", by, got)
		}
	}
}

func TestLoadIsInKeyOrder(t *testing.T) {
	const n = 5000
	uuid := regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	for _, kind := range keyKinds {
		c := &loadColumns(NewStream(scenarios.Table{Rows: n, Keys: kind}, nil, 1))[rows.KeyColumn]
		keys := sortKeys(c)
		if !slices.IsSorted(keys) || len(tally(keys)) != n {
			t.Errorf("%s keys are not sorted and distinct", kind)
		}
		switch kind {
		case "ordered":
			checkBinomial(t, "keys from 1 to n", countBetween(c.Ints, 1, n), n, 1)
		case "random":
			checkBinomial(t, "keys that are not negative", countBetween(c.Ints, 0, math.MaxInt64), n, 1)
			checkBinomial(t, "keys in the lower half", countBetween(c.Ints, 0, math.MaxInt64/2), n, 0.5)
		case "uuid":
			if i := slices.IndexFunc(keys, func(k string) bool { return !uuid.MatchString(k) }); i >= 0 {
				t.Errorf("%q is not a version 4 UUID", keys[i])
			}
		}
	}
}

func TestDistinctValuesAreExactAndEven(t *testing.T) {
	const n, distinct = 20_000, 700
	columns := []scenarios.Column{{Type: "string", Length: 1}, {Type: "string", Length: 400}}
	for _, name := range typeNames {
		columns = append(columns, scenarios.Column{Type: name, Length: 8})
	}
	for _, c := range columns {
		want := distinct
		if c.Distinct = distinct; c.Type == "boolean" {
			want = 2
		}
		var got []float64
		for value, count := range tally(sortKeys(valuesOf(n, c))) {
			got = append(got, float64(count))
			if c.Type == "string" && len(value) != max(c.Length, 3) {
				t.Fatalf("%+v has the label %q", c, value)
			}
		}
		if len(got) != want {
			t.Fatalf("%+v has %d values", c, len(got))
		}
		checkChiSquare(t, c.Type, got, slices.Repeat([]float64{n / float64(want)}, want))
	}
}

func TestValuesFitTheirTypes(t *testing.T) {
	year1 := time.Time{}.UnixMicro()
	for name, limits := range map[string][2]int64{
		"int":       {0, math.MaxInt32},
		"bigint":    {0, math.MaxInt64},
		"decimal":   {0, int64(math.Pow10(rows.DecimalPrecision)) - 1},
		"boolean":   {0, 1},
		"date":      {year1 / dayMicros, epochDays},
		"timestamp": {year1, epochMicros},
	} {
		for _, distinct := range []int64{0, 5e10, math.MaxInt64} {
			values := valuesOf(2000, scenarios.Column{Type: name, Distinct: distinct}).Ints
			if countBetween(values, limits[0], limits[1]) != len(values) {
				t.Errorf("%s with %d distinct runs from %d to %d", name, distinct, slices.Min(values), slices.Max(values))
			}
		}
	}
}

func TestDistributions(t *testing.T) {
	const n = 20_000
	text := valuesOf(n, scenarios.Column{Type: "string", Length: 65, Nulls: 0.3})
	nulls := tally(text.Nulls)[true]
	checkBinomial(t, "nulls", nulls, n, 0.3)
	checkWithin(t, "mean length", float64(len(text.Data))/float64(n-nulls), 64.4, 65.6)

	prices := valuesOf(n, scenarios.Column{Type: "decimal"}).Ints
	checkBinomial(t, "prices up to 50.00", countBetween(prices, 0, 5000), n, 0.5)
	checkBinomial(t, "prices a deviation above", countBetween(prices, 16_601, math.MaxInt64), n, 0.1587)

	var measurements []float64
	for _, v := range valuesOf(n, scenarios.Column{Type: "double"}).Ints {
		measurements = append(measurements, math.Float64frombits(uint64(v)))
	}
	mean, deviation := stat.MeanStdDev(measurements, nil)
	checkWithin(t, "mean measurement", mean, 19.7, 20.3)
	checkWithin(t, "its deviation", deviation, 9.8, 10.2)
}

func TestTimesFollowTheClock(t *testing.T) {
	table := scenarios.Table{Rows: 30, Columns: []scenarios.Column{{Name: "d", Type: "date"}, {Name: "t", Type: "timestamp"}}}
	s, batches := play(table, scenarios.Phase{Duration: time.Hour}, oneCommit(500, updates, uniform))
	loaded, updated := loadColumns(s), columnsOf(batches[0])
	for i := range 30 {
		noon := timeline.Epoch.AddDate(0, 0, i-30).Add(12 * time.Hour)
		if age := noon.Sub(time.UnixMicro(loaded[2].Ints[i])); age < 0 || age > time.Second || loaded[1].Ints[i] != noon.Unix()/86400 {
			t.Errorf("row %d has date %d and time %d, want %v", i, loaded[1].Ints[i], loaded[2].Ints[i], noon)
		}
	}
	for i, key := range updated[0].Ints {
		at := time.UnixMicro(updated[2].Ints[i]).Sub(timeline.Epoch)
		if at < time.Hour-time.Second || at > time.Hour+time.Minute || updated[1].Ints[i] != loaded[1].Ints[key-1] {
			t.Fatalf("update %d has date %d and time %v", i, updated[1].Ints[i], at)
		}
	}
}

func TestHistoryOfTheLoad(t *testing.T) {
	const day = 24 * time.Hour
	quarter := scenarios.Mix{Insert: 1, Update: 3}
	for want, phases := range map[time.Duration][]scenarios.Phase{
		400 * time.Second: {{RowsPerSecond: 5, Mix: updates}, {Mix: inserts}, {RowsPerSecond: 10, Mix: quarter}},
		10 * time.Minute:  {oneCommit(100, inserts, uniform)},
		30 * day:          {{BytesPerSecond: 10, Mix: inserts}, {RowsPerSecond: 10, Mix: inserts}},
		36_500 * day:      {{RowsPerSecond: 1e-20, Mix: inserts}},
	} {
		if got := timeline.HistoryMicros(scenarios.Table{Rows: 1000}, phases); got != want.Microseconds() {
			t.Errorf("%+v: %d µs, want %v", phases, got, want)
		}
	}
}

func TestTimePartitions(t *testing.T) {
	table := scenarios.Table{Rows: 9, Partitions: 3, PartitionBy: "time", PartitionEvery: 2 * time.Minute}
	s, batches := play(table, scenarios.Phase{Commits: 2, CommitEvery: 3 * time.Minute, Batch: 3, Mix: inserts})
	got := slices.Concat(loadColumns(s)[1].Ints, columnsOf(batches[0])[1].Ints, columnsOf(batches[1])[1].Ints)
	if want := []int64{0, 0, 0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 4}; !slices.Equal(got, want) {
		t.Errorf("partitions %v, want %v", got, want)
	}
}

func TestTenantsHaveZipfSizesAtAnyAge(t *testing.T) {
	const n = 10_000
	table := scenarios.Table{Rows: n, Partitions: 4, PartitionBy: "tenant", PartitionSkew: 1}
	s, batches := play(table, oneCommit(n, inserts, uniform))
	for _, cols := range []rows.Columns{loadColumns(s), columnsOf(batches[0])} {
		for tenant, share := range []float64{12.0 / 25, 6.0 / 25, 4.0 / 25, 3.0 / 25} {
			checkBinomial(t, "rows of a tenant", tally(cols[1].Ints)[int64(tenant)], n, share)
		}
	}
}
