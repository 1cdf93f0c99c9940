package changefile

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// More changes than are sorted in memory, in five partitions.
func TestALargeDumpComesInTimeOrder(t *testing.T) {
	const partitions, each = 5, runEntries / 2
	path := filepath.Join(t.TempDir(), "dump.csv")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "op,ts_ms,id,n")
	for p := range partitions {
		for i := range each {
			n := i*partitions + p
			fmt.Fprintf(out, "U,%d,%d,%d\n", n, n%1000, n)
		}
	}
	if out.Flush() != nil || file.Close() != nil {
		t.Fatal("cannot write the dump")
	}
	r, next := &Reader{Options: Options{Time: "ts_ms"}}, 0
	err = r.Read(t.Context(), path, func(c *Change) error {
		if c.Values[1] != strconv.Itoa(next) || c.Micros != int64(next)*1000 {
			return fmt.Errorf("change %d is %v at %d", next, c.Values, c.Micros)
		}
		next++
		return nil
	})
	if remarks := r.TakeRemarks(); err != nil || next != partitions*each || remarks != nil {
		t.Errorf("%d changes, %v, %v", next, remarks, err)
	}
}

func TestWhichTimesAreStrays(t *testing.T) {
	const second, hour, day, start = 1e6, 3600e6, 86400e6, 1767225600e6
	rng := rand.New(rand.NewPCG(1, 2))
	spread := func(n int, from, length float64) (all []int64) {
		for range n {
			all = append(all, int64(start+from+rng.Float64()*length))
		}
		return all
	}
	for name, c := range map[string]struct{ usual, strays [][]int64 }{
		"a few, an hour early":      {[][]int64{spread(100, 0, 100*second)}, [][]int64{spread(3, -hour, second)}},
		"a few, over a year":        {[][]int64{spread(300_000, 0, hour)}, [][]int64{spread(50, -366*day, 365*day), spread(2, day, day)}},
		"a fifth are 0":             {[][]int64{spread(4000, 0, hour)}, [][]int64{make([]int64, 1000)}},
		"a burst and a trickle":     {usual: [][]int64{spread(100_000, 0, 300*second), spread(4000, 0, day)}},
		"two working days":          {usual: [][]int64{spread(9000, 0, 8*hour), spread(1000, day, 8*hour)}},
		"a small last daily commit": {usual: [][]int64{spread(500, 0, 0), spread(500, day, 0), spread(3, 2*day, 0)}},
		"one large commit":          {usual: [][]int64{spread(5000, 0, 0), spread(3, day, 0)}},
	} {
		var s timeSample
		for _, part := range append(c.usual, c.strays...) {
			for _, micros := range part {
				s.add(micros)
			}
		}
		b := s.bounds()
		for isStray, parts := range map[bool][][]int64{false: c.usual, true: c.strays} {
			for _, part := range parts {
				for _, micros := range part {
					if b.excludes(micros, false) != isStray {
						t.Fatalf("%s: %.0f s from the start is a stray: %v", name, (float64(micros)-start)/second, !isStray)
					}
				}
			}
		}
	}
}
