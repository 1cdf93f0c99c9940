package iceberg

import (
	"encoding/binary"
	"encoding/json"
	"strconv"

	"github.com/wabench/wabench/internal/plane"
)

const puffinMagic = "PFA1"

type puffinBlob struct {
	Type       string            `json:"type"`
	Fields     []int             `json:"fields"`
	SnapshotID int64             `json:"snapshot-id"`
	Sequence   int64             `json:"sequence-number"`
	Offset     int64             `json:"offset"`
	Length     int               `json:"length"`
	Properties map[string]string `json:"properties"`
}

// puffin packs deletion vectors into one Puffin file, as BaseDVFileWriter does.
func puffin(vectors []plane.Vector) (file []byte, offsets []int64) {
	footer := struct {
		Blobs      []puffinBlob      `json:"blobs"`
		Properties map[string]string `json:"properties"`
	}{Properties: map[string]string{"created-by": "wabench"}}

	file = []byte(puffinMagic)
	for _, v := range vectors {
		offset := int64(len(file))
		offsets = append(offsets, offset)
		footer.Blobs = append(footer.Blobs, puffinBlob{
			Type: "deletion-vector-v1", Fields: []int{rowPositionID}, SnapshotID: -1, Sequence: -1,
			Offset: offset, Length: len(v.Blob),
			Properties: map[string]string{
				"referenced-data-file": v.TargetURI,
				"cardinality":          strconv.FormatInt(v.Rows, 10),
			},
		})
		file = append(file, v.Blob...)
	}
	payload, _ := json.Marshal(footer) // plain structs cannot fail
	file = append(append(file, puffinMagic...), payload...)
	file = binary.LittleEndian.AppendUint32(file, uint32(len(payload)))
	file = binary.LittleEndian.AppendUint32(file, 0) // flags: the footer is not compressed
	return append(file, puffinMagic...), offsets
}
