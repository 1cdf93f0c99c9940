package scenarios

import (
	"fmt"
	"testing"
)

// A sweep that has too many runs can be refused only once it has been read.
func BenchmarkLargestSweep(b *testing.B) {
	set := "sweep.table.rows=0"
	for i := 1; i < maxPoints; i++ {
		set += fmt.Sprint(", ", i)
	}
	for b.Loop() {
		if _, err := Parse("sweep.toml", []byte(minimal), set); err != nil {
			b.Fatal(err)
		}
	}
}
