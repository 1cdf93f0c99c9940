package simulator

import (
	"reflect"
	"slices"
	"sync"

	"github.com/wabench/wabench/internal/plane/sizing"
	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

// references lets the points of a sweep share the real files that they are measured against.
type references []*reference

// recent lets separate labs share them too, such as the hundreds of a search. The last used is last.
var recent struct {
	sync.Mutex
	references
}

// maxRecent bounds the memory that outlives the labs: a sample holds up to 16 MB of rows.
const maxRecent = 16

type reference struct {
	table  scenarios.Table
	phases []scenarios.Phase

	lock sync.Mutex
	// files and samples are by their number of rows.
	files   map[int]func() (workloads.Sized, error)
	samples map[int]func() *sizing.Sample
}

func (r *reference) equal(other *reference) bool {
	return reflect.DeepEqual(r.table, other.table) && reflect.DeepEqual(r.phases, other.phases)
}

// of finds or adds the entry of a table. Nil finds only recent ones.
func (r *references) of(table scenarios.Table, phases []scenarios.Phase) *reference {
	// The files have sizes of their own, and of the phases only their inserts, which date the rows.
	key := &reference{table: table, files: map[int]func() (workloads.Sized, error){}, samples: map[int]func() *sizing.Sample{}}
	key.table.Rows, key.table.FileSizeBytes, key.table.Columns = 0, 0, slices.Clone(table.Columns)
	for _, p := range phases {
		if p.Locality = (scenarios.Locality{}); p.Mix.Insert > 0 {
			key.phases = append(key.phases, p)
		}
	}
	recent.Lock()
	defer recent.Unlock()
	if r != nil {
		if i := slices.IndexFunc(*r, key.equal); i >= 0 {
			return (*r)[i]
		}
	}
	if i := slices.IndexFunc(recent.references, key.equal); i >= 0 {
		key = recent.references[i]
		recent.references = slices.Delete(recent.references, i, i+1)
	} else if len(recent.references) == maxRecent {
		recent.references = slices.Delete(recent.references, 0, 1)
	}
	if recent.references = append(recent.references, key); r != nil {
		*r = append(*r, key)
	}
	return key
}

// size is [workloads.Size], remembered.
func (r *references) size(table scenarios.Table, phases []scenarios.Phase, sampleRows int) (workloads.Sized, error) {
	known, phases := r.of(table, phases), slices.Clone(phases)
	own := table
	own.Columns = known.table.Columns
	known.lock.Lock()
	if known.files[sampleRows] == nil {
		known.files[sampleRows] = sync.OnceValues(func() (workloads.Sized, error) { return workloads.Size(own, phases, sampleRows) })
	}
	measure := known.files[sampleRows]
	known.lock.Unlock()
	sized, err := measure()
	// The one that was measured may have had other rows and files.
	table.Columns = sized.Table.Columns
	sized.Table = table
	return sized, err
}

// sample returns a sample that is made when it is first asked for, perhaps by a later lab. So it
// keeps nothing that the caller may change.
func (r *references) sample(table scenarios.Table, phases []scenarios.Phase, sampleRows int) func() *sizing.Sample {
	known, phases := r.of(table, phases), slices.Clone(phases)
	table.Columns = known.table.Columns
	known.lock.Lock()
	defer known.lock.Unlock()
	if known.samples[sampleRows] == nil {
		known.samples[sampleRows] = sync.OnceValue(func() *sizing.Sample { return sizing.NewSample(table, phases, sampleRows) })
	}
	return known.samples[sampleRows]
}
