package shortcuts

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// draft is a scenario file being drawn.
type draft struct {
	*rand.Rand
	strings.Builder
}

func (d *draft) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func oneOf[T any](d *draft, values ...T) T { return values[d.IntN(len(values))] }

// between draws a number whose logarithm is uniform.
func (d *draft) between(least, most float64) float64 {
	return least * math.Pow(most/least, d.Float64())
}

// randomScenario draws a month of a table of some hundred files, which is about what an exact simulation can afford.
func randomScenario(number int) (text, traits string) {
	d := &draft{Rand: rand.New(rand.NewPCG(uint64(number), 1))}
	rows, keys := d.between(2e6, 100e6), oneOf(d, "ordered", "ordered", "random", "uuid")
	d.line("name = \"random-%d\"\n[table]\nrows = %.0f\nkeys = %q\nfile_size = \"%.0f MB\"", number, rows, keys, max(rows/2e4/d.between(10, 40), 2))
	by := oneOf(d, "", "", "time", "time", "tenant")
	tenants, buckets := oneOf(d, 2, 4, 16, 16), oneOf(d, 1, 2, 4, 10)
	switch by {
	case "time":
		d.line("partitions = %.0f\npartition_every = %q", d.between(5, 20), oneOf(d, "1 d", "1 d", "7 d"))
	case "tenant":
		d.line("partitions = %d\npartition_by = \"tenant\"\npartition_skew = %d", tenants, map[bool]int{true: d.IntN(2)}[tenants < 16])
	}
	// A month has between a third of the table's rows and five times as many.
	every, rate := oneOf(d, "2 min", "3 min", "5 min"), rows*d.between(0.3, 5)/(30*24*3600)
	if by == "tenant" && tenants == 16 {
		every, buckets = "10 min", min(buckets, 4)
	}
	mix := oneOf(d, "update = 1", "insert = 20, update = 75, delete = 5", "insert = 80, update = 20", "insert = 40, update = 35, delete = 25")
	locality := d.locality(by == "")
	d.line("[[phases]]\nduration = \"1 h\"\ncommit_every = %q\nrate = \"%.1f/s\"\nmix = { %s }\nlocality = %s", every, rate, mix, locality)
	recurs := d.IntN(5) == 0
	if recurs {
		d.line("[[phases]]\ncommits = 1\nevery = \"7 d\"\nat = \"2 d\"\nbatch = %.0f\nmix = { delete = 1 }\nlocality = { kind = \"oldest\", window = \"5%%\" }", rows/50)
	}
	compact := oneOf(d, "15 min", "30 min", "1 h", "1 h", "2 h")
	d.line("[maintenance]\ncompact_every = %q\nretain = %q", compact, oneOf(d, "native", "native", "1 d", "3 h"))
	d.line("[environment]\nwriters = %d", oneOf(d, 1, 2, 4))
	lsms, copying := []string{"paimon", "paimon-dv", "lsm-leveled"}, []string{"iceberg-cow", "delta-cow", "delta-rs"}
	merging := []string{"iceberg-mor", "iceberg-eq", "iceberg-dv", "delta-dv"}
	for _, i := range d.Perm(len(merging))[:2] {
		d.line("[[systems]]\nuse = %q", merging[i])
	}
	d.line("[[systems]]\nuse = %q", oneOf(d, copying...))
	d.line("[[systems]]\nuse = %q\noptions = { bucket = %d }", oneOf(d, lsms...), buckets)
	traits = fmt.Sprintf("%.0fM %s keys, %s, every %s, compacted every %s", rows/1e6, keys, strings.Split(locality, `"`)[1], every, compact)
	if by != "" {
		traits += ", by " + by
	}
	if recurs {
		traits += ", weekly purge"
	}
	return d.String(), traits
}

func (d *draft) locality(mayBeZipf bool) string {
	share := oneOf(d, "100%", "99.9%", "99%", "90%")
	switch kind := oneOf(d, "uniform", "zipf", "recent", "recent", "recent", "hot"); {
	case kind == "zipf" && mayBeZipf:
		return fmt.Sprintf(`{ kind = "zipf", s = %.2f }`, 0.7+0.6*d.Float64())
	case kind == "hot":
		return fmt.Sprintf(`{ kind = "hot", keys = "%.0f%%", share = %q }`, d.between(1, 20), share)
	case kind == "recent":
		return fmt.Sprintf(`{ kind = "recent", window = %q, share = %q }`, oneOf(d, "1%", "5%", "2 h", "2 d"), share)
	default:
		return `{ kind = "uniform" }`
	}
}
