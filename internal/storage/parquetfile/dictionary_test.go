package parquetfile

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/wabench/wabench/internal/storage/rows"
)

func TestASurveyGivesUpOnlyOnADictionaryThatWouldNotPay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, typ := range []rows.Type{rows.Int, rows.BigInt, rows.String} {
		for _, n := range []int{1, 100, 20_000} {
			for choices := 1; choices < 1000*n; choices += 1 + choices/4 {
				values, entries, seen := rows.Column{Type: typ}, rows.Column{Type: typ}, map[string]bool{}
				for i := range n {
					if v := random.IntN(choices); typ == rows.String {
						values.AppendBytes(fmt.Appendf(nil, "%*d", v%20, v))
					} else {
						values.AppendInt(int64(v))
					}
					if !seen[values.Key(i)] {
						seen[values.Key(i)] = true
						entries.AppendRange(&values, i, i+1)
					}
				}
				_, hopeless := new(dictionary).survey(&values)
				if pays := leastFirstPageBytes(len(seen), plainBytes(&entries)) < plainBytes(&values); hopeless && pays || !hopeless && len(seen) == n {
					t.Errorf("type %v, %d distinct values of %d: hopeless is %t", typ, len(seen), n, hopeless)
				}
			}
		}
	}
}
