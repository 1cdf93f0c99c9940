package simulator

import "testing"

// `make race` runs this, so it is small: the detector empties pools, and every coder is then made anew.
func TestAllSystemsSideBySide(t *testing.T) {
	const tiny = `
reads = [{ kind = "scan", every = "2 min" }, { kind = "point", every = "2 min", count = 2 }, { kind = "incremental", every = "2 min" }]
table = { rows = 60, partitions = 2, codec = "snappy", columns = [{ name = "a", type = "int" }, { name = "b", type = "string", length = 5 }] }
phases = [{ commits = 4, batch = 12, mix = { insert = 1, update = 2, delete = 1 } }]
maintenance = { compact_every = "2 min", expire_every = "3 min", retain = "2 min" }
`
	for _, counts := range []bool{false, true} {
		left := -1
		result, err := mustLab(t, tiny+useAll(), Options{Simulate: counts, Progress: func(done, total int) { left = total - done }}).Run(t.Context())
		if err != nil || !result.Complete || left != 0 {
			t.Errorf("simulate is %t: %d steps are left, and the error is %v", counts, left, err)
		}
	}
}
