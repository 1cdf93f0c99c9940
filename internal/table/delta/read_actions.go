package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/table/layout"
)

// actions is the content of one file of the log.
type actions struct {
	adds, removes, changes []*fileAction
	protocol               *protocol
	metaData               *metaData
	schema                 tableSchema // of metaData
	info                   json.RawMessage
	sidecars               []string
	unknown                []string
	// rawBytes is the size of the file without compression.
	rawBytes int64
}

var knownActions = []string{
	"add", "remove", "cdc", "protocol", "metaData", "commitInfo", "sidecar", "txn", "domainMetadata", "checkpointMetadata",
}

func (a *actions) passOver(name string) {
	if !slices.Contains(knownActions, name) && !slices.Contains(a.unknown, name) {
		a.unknown = append(a.unknown, name)
	}
}

// decode reads a commit, a checkpoint or a sidecar.
func decode(path string, data []byte) (a *actions, err error) {
	if strings.HasSuffix(path, ".parquet") {
		a, err = decodeCheckpoint(data)
	} else {
		a, err = decodeJSON(data)
	}
	if err == nil {
		err = a.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func decodeJSON(data []byte) (*actions, error) {
	a := &actions{rawBytes: int64(len(data))}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for n := 1; ; n++ {
		var line map[string]json.RawMessage
		err := decoder.Decode(&line)
		if errors.Is(err, io.EOF) {
			if n == 1 {
				return nil, errors.New("the file is empty")
			}
			return a, nil
		}
		for _, name := range slices.Sorted(maps.Keys(line)) {
			if err == nil && string(line[name]) != "null" {
				err = a.take(name, line[name])
			}
		}
		if err != nil {
			return nil, fmt.Errorf("action %d: %w", n, err)
		}
	}
}

func (a *actions) take(name string, body json.RawMessage) error {
	file := func(list *[]*fileAction) error {
		f := new(fileAction)
		*list = append(*list, f)
		return json.Unmarshal(body, f)
	}
	switch name {
	case "add":
		return file(&a.adds)
	case "remove":
		return file(&a.removes)
	case "cdc":
		return file(&a.changes)
	case "protocol":
		return json.Unmarshal(body, &a.protocol)
	case "metaData":
		return json.Unmarshal(body, &a.metaData)
	case "commitInfo":
		a.info = body
	case "sidecar":
		var sidecar struct{ Path string }
		err := json.Unmarshal(body, &sidecar)
		a.sidecars = append(a.sidecars, sidecar.Path)
		return err
	default:
		a.passOver(name)
	}
	return nil
}

// check finds what would otherwise fail later, when the file's name is no longer at hand.
func (a *actions) check() (err error) {
	for _, f := range slices.Concat(a.adds, a.removes, a.changes) {
		if f.Path == "" || f.Size < 0 {
			return errors.New("a file has no path, or a negative size")
		}
		if v := f.DeletionVector; v != nil {
			if _, err := v.uri(); err != nil {
				return err
			}
			if min(v.Offset, v.SizeInBytes, v.Cardinality) < 0 {
				return fmt.Errorf("the deletion vector of %s has a negative offset, size or count", f.Path)
			}
		}
	}
	if a.metaData != nil {
		a.schema, err = parseSchema(a.metaData)
	}
	return err
}

// provenance is the usual content of commitInfo.
type provenance struct {
	Timestamp, InCommitTimestamp int64
	Operation                    string
	OperationMetrics             map[string]json.RawMessage
}

func (a *actions) provenance() (p provenance) {
	_ = json.Unmarshal(a.info, &p) // the protocol allows any JSON here; what fits is taken
	return p
}

// version describes a commit. The file's own time serves only if the commit gives none, since
// copying a table changes it.
func (a *actions) version(number int64, modified time.Time) layout.Version {
	p := a.provenance()
	v := layout.Version{Number: number, Time: modified, Operation: p.Operation}
	for _, stamp := range []int64{p.Timestamp, p.InCommitTimestamp} {
		if stamp != 0 {
			v.Time = time.UnixMilli(stamp).UTC()
		}
	}
	files := slices.Concat(a.adds, a.removes)
	switch {
	case slices.ContainsFunc(files, func(f *fileAction) bool { return f.DataChange }):
	case len(files) > 0 || p.Operation == "OPTIMIZE" || p.Operation == "REORG":
		v.Cause = layout.ByCompaction
	case strings.HasPrefix(p.Operation, "VACUUM"):
		v.Cause = layout.ByExpiry
	}
	return v
}

// rowMetrics lists, for each operation, the metrics that add up to its changed rows: Spark's
// names or those of delta-rs, in lower case and without underscores. Any other operation that
// counts the rows it wrote is a write.
var rowMetrics = map[string][]string{
	"MERGE":  {"numtargetrowsinserted", "numtargetrowsupdated", "numtargetrowsdeleted"},
	"UPDATE": {"numupdatedrows"},
	"DELETE": {"numdeletedrows"},
}

// metrics has the operation's counts, by names as in rowMetrics.
func (a *actions) metrics() map[string]int64 {
	metrics := map[string]int64{}
	for name, value := range a.provenance().OperationMetrics {
		if n, err := strconv.ParseInt(strings.Trim(string(value), `"`), 10, 64); err == nil && n >= 0 {
			metrics[strings.ToLower(strings.ReplaceAll(name, "_", ""))] = n
		}
	}
	return metrics
}

func (a *actions) changedRows() int64 {
	if a.version(0, time.Time{}).Cause != layout.ByIngest || len(a.adds)+len(a.removes) == 0 {
		return 0
	}
	p, metrics := a.provenance(), a.metrics()
	wanted := rowMetrics[p.Operation]
	if wanted == nil {
		wanted = []string{"numoutputrows"}
		if _, ok := metrics["numaddedrows"]; ok {
			wanted = []string{"numaddedrows"}
		}
	}
	var sum int64
	for _, name := range wanted {
		n, ok := metrics[name]
		if !ok {
			return unknownRows
		}
		sum += n
	}
	return sum
}
