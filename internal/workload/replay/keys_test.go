package replay_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRecordIndexFollowsTheTracesKeys(t *testing.T) {
	const inserts = 2000
	indexBytes := func(key func(i int) any) float64 {
		var file strings.Builder
		file.WriteString("op,id,v\n")
		for i := range inserts {
			fmt.Fprintf(&file, "I,%v,1\n", key(i))
		}
		return must(replay(t, `table.key = "id"
			reads = []
			phases = [{ batch = "1M", trace = "changes" }]
			systems = [{ use = "hudi-cow", options = { hoodie.index.type = "record_level_index" } }]`,
			map[string]string{"changes": file.String()})).Runs[0].Metrics["bytes_index"]
	}
	rng := rand.New(rand.NewPCG(1, 1))
	ordered := indexBytes(func(i int) any { return i })
	for name, c := range map[string]struct {
		key         func(int) any
		least, most float64
	}{
		"63 random bits":          {func(int) any { return rng.Int64() }, 5, 7},
		"128 random bits as text": {func(int) any { return fmt.Sprintf("k%016x%016x", rng.Uint64(), rng.Uint64()) }, 13, 19},
		"long, but ordered":       {func(i int) any { return fmt.Sprintf("order-%030d", i) }, -1, 1},
	} {
		if more := (indexBytes(c.key) - ordered) / inserts; more < c.least-0.1 || more > c.most+0.1 {
			t.Errorf("%s: an entry takes %.1f bytes more than that of an ordered number, want %v to %v", name, more, c.least, c.most)
		}
	}
}
