package agreement

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/wabench/wabench/internal/systems"
)

// draft is a scenario file being drawn.
type draft struct {
	*rand.Rand
	strings.Builder
	// traits say in a few words what was drawn.
	traits []string
}

func (d *draft) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func (d *draft) oneOf(values ...string) string { return values[d.IntN(len(values))] }

// between draws a number whose logarithm is uniform.
func (d *draft) between(least, most float64) int {
	return int(least * math.Pow(most/least, d.Float64()))
}

// randomScenario draws a small table with several files, and a workload that compacts it a few times.
func randomScenario(number int) (text, traits string) {
	d := &draft{Rand: rand.New(rand.NewPCG(uint64(number), 0))}
	d.line("name = \"random-%d\"", number)
	rows := d.between(4_000, 16_000)
	filtered := d.table(rows)
	phases := 1 + d.IntN(2)
	for range phases {
		d.line("[[phases]]\ncommits = %d", d.between(24, 40)/phases)
		d.changes(rows)
	}
	if d.IntN(5) == 0 {
		d.line("[[phases]]\ncommits = 2\nevery = \"14 min\"\nat = \"5 min\"")
		d.traits = append(d.traits, "recurring")
		d.changes(rows)
	}
	d.line("[[reads]]\nkind = \"scan\"")
	d.line("[[reads]]\nkind = \"point\"\ncount = 3\nlocality = %s", d.locality(rows))
	d.line("[[reads]]\nkind = \"range\"\ncount = 1\nselectivity = \"5%%\"")
	d.line("[[reads]]\nkind = \"filter\"\ncount = 1\nselectivity = \"5%%\"\ncolumn = %q", filtered)
	if d.IntN(3) == 0 {
		d.line("[[reads]]\nkind = \"incremental\"")
	}
	d.line("[environment]\nwriters = %s", d.oneOf("1", "2", "4"))
	d.line("[maintenance]\ncompact_every = \"%d min\"", d.between(5, 12))
	for _, system := range systems.All {
		d.line("%s", entry(system.Name))
	}
	return d.String(), strings.Join(d.traits, "; ")
}

// entry scales Hudi's filter down with the files. At its usual size it would be nearly all of each, in both modes.
func entry(system string) string {
	text := fmt.Sprintf("[[systems]]\nuse = %q\n", system)
	if strings.HasPrefix(system, "hudi") {
		text += "options = { hoodie.index.bloom.num_entries = 200, hoodie.bloom.index.filter.dynamic.max.entries = 300 }\n"
	}
	return text
}

// table returns a column to filter on.
func (d *draft) table(rows int) string {
	keys := d.oneOf("ordered", "ordered", "random", "uuid")
	d.line("[table]\nrows = %d\nkeys = %q\nfile_size = \"%d KB\"", rows, keys, max(rows/20/d.between(4, 14), 40))
	d.traits = append(d.traits, keys+" keys")
	switch by := d.oneOf("", "", "time", "tenant"); by {
	case "time":
		d.line("partitions = %d\npartition_every = \"%d min\"", d.between(2, 6), d.between(15, 60))
		d.traits[0] += ", by time"
	case "tenant":
		d.line("partitions = %d\npartition_by = \"tenant\"\npartition_skew = 1", d.between(2, 6))
		d.traits[0] += ", by tenant"
	}
	if d.IntN(4) > 0 {
		return d.oneOf("amount", "updated_at", "status")
	}
	d.line(`columns = [{ name = "day", type = "date" }, { name = "seen", type = "timestamp" },`)
	d.line(`  { name = "count", type = "int" }, { name = "text", type = "string", length = %d }]`, d.between(10, 60))
	d.traits[0] += ", own columns"
	return d.oneOf("day", "seen", "count")
}

func (d *draft) changes(rows int) {
	mix := d.oneOf("update = 1", "insert = 20, update = 75, delete = 5", "insert = 80, update = 20", "insert = 40, update = 30, delete = 25, noop = 5")
	batch, locality := d.between(8, float64(rows)/20), d.locality(rows)
	d.line("batch = %d\nmix = { %s }\nlocality = %s", batch, mix, locality)
	d.traits = append(d.traits, fmt.Sprintf("%s × %d", strings.Split(locality, `"`)[1], batch))
}

func (d *draft) locality(rows int) string {
	share := d.oneOf("100%", "99%", "90%")
	percent, count := fmt.Sprintf(`"%d%%"`, d.between(1, 20)), fmt.Sprint(d.between(20, float64(rows)/10))
	switch kind := d.oneOf("uniform", "zipf", "recent", "recent", "oldest", "hot"); kind {
	case "zipf":
		return fmt.Sprintf(`{ kind = "zipf", s = %.2f }`, 0.7+0.7*d.Float64())
	case "hot":
		return fmt.Sprintf(`{ kind = "hot", keys = %s, share = %q }`, d.oneOf(percent, count), share)
	case "recent", "oldest":
		return fmt.Sprintf(`{ kind = %q, window = %s, share = %q }`, kind, d.oneOf(percent, count, fmt.Sprintf(`"%d min"`, d.between(2, 60))), share)
	default:
		return `{ kind = "uniform" }`
	}
}
