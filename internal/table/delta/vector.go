package delta

import (
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/google/uuid"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/plane"
)

// vectorDescriptor says where a file's deletion vector is (DeletionVectorDescriptor).
type vectorDescriptor struct {
	StorageType    string `json:"storageType"`
	PathOrInlineDv string `json:"pathOrInlineDv"`
	Offset         int64  `json:"offset"`
	SizeInBytes    int64  `json:"sizeInBytes"`
	Cardinality    int64  `json:"cardinality"`
}

// The storage types.
const (
	byUUID = "u"
	byPath = "p"
	inline = "i"
)

const (
	vectorPrefix, vectorEnding = "deletion_vector_", ".bin"
	// frameBytes are the length before a vector and the checksum after it, which sizeInBytes leaves out.
	frameBytes = 8
	// z85 is the alphabet of ZeroMQ's base 85, in which a UUID takes uuidLetters.
	z85         = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	uuidLetters = 20
)

// packVectors writes the format's version and then the blobs, which are framed as Delta frames them.
func packVectors(vectors []plane.Vector) (file []byte, offsets []int64) {
	file = []byte{1}
	for _, v := range vectors {
		offsets = append(offsets, int64(len(file)))
		file = append(file, v.Blob...)
	}
	return file, offsets
}

func vectorID(path string) (uuid.UUID, error) {
	id, err := uuid.Parse(strings.TrimSuffix(strings.TrimPrefix(path, vectorPrefix), vectorEnding))
	if err != nil {
		return id, fmt.Errorf("%s is not named as a file of deletion vectors", path)
	}
	return id, nil
}

func describeVector(f *formats.File) *vectorDescriptor {
	id, err := vectorID(f.Path)
	if err != nil {
		id = uuid.NewSHA1(uuid.Nil, []byte(f.Path)) // only a simulated table takes such a name
	}
	var text [uuidLetters]byte
	for word := range 4 {
		n := binary.BigEndian.Uint32(id[4*word:])
		for letter := 4; letter >= 0; letter-- {
			text[5*word+letter], n = z85[n%85], n/85
		}
	}
	return &vectorDescriptor{byUUID, string(text[:]), f.Offset, f.SizeBytes - frameBytes, f.Rows}
}

// uri is where the vector is stored, or empty if it is in the log itself.
func (d *vectorDescriptor) uri() (string, error) {
	switch d.StorageType {
	case inline:
		return "", nil
	case byPath:
		return d.PathOrInlineDv, nil
	case byUUID:
	default:
		return "", fmt.Errorf("a deletion vector has the unknown storage type %q", d.StorageType)
	}
	cut := len(d.PathOrInlineDv) - uuidLetters
	if cut < 0 || strings.Trim(d.PathOrInlineDv[cut:], z85) != "" {
		return "", fmt.Errorf("%q is not the name of a deletion vector", d.PathOrInlineDv)
	}
	var id uuid.UUID
	for word := range 4 {
		var n uint32
		for _, letter := range []byte(d.PathOrInlineDv[cut+5*word:][:5]) {
			n = n*85 + uint32(strings.IndexByte(z85, letter))
		}
		binary.BigEndian.PutUint32(id[4*word:], n)
	}
	return escapePath(path.Join(d.PathOrInlineDv[:cut], vectorPrefix+id.String()+vectorEnding)), nil
}

// sameVector compares the part of a file's identity that is not its path.
func sameVector(a, b *vectorDescriptor) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.StorageType == b.StorageType && a.PathOrInlineDv == b.PathOrInlineDv && a.Offset == b.Offset
}
