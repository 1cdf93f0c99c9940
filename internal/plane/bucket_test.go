package plane

import (
	"testing"

	"github.com/wabench/wabench/internal/storage/rows"
)

func TestBucketsOfWholeNumbers(t *testing.T) {
	for _, c := range []struct {
		key           int64
		buckets, want int
	}{
		{0, 16, 11}, {1, 16, 14}, {2, 16, 0}, {3, 16, 9}, {42, 16, 5}, {-1, 16, 0},
		// A non-negative INT has the bytes of a BIGINT, and Paimon puts 5 into bucket 96 of 100.
		{5, 100, 96},
		// With more buckets than the hash is large, the bucket is the hash without its sign.
		{0, 1<<31 - 1, 300363099}, {1, 1<<31 - 1, 1465514398},
	} {
		keys := rows.Column{Type: rows.BigInt}
		keys.AppendInt(c.key)
		if got := (&Bucketer{Buckets: c.buckets}).Bucket(&keys, 0); got != c.want {
			t.Errorf("key %d is in bucket %d of %d, want %d", c.key, got, c.buckets, c.want)
		}
	}
}

// The buckets are those that pypaimon 2.1.0 wrote these keys to. The lengths lie around seven
// bytes, the most that fit a field's word, and around whole words.
func TestBucketsOfStrings(t *testing.T) {
	bucketer := Bucketer{Buckets: 1000}
	for _, c := range []struct {
		key  string
		want int
	}{
		{"3f2504e0-4f89-41d3-9a0c-0305e82c3301", 750}, {"", 119}, {"a", 246}, {"abcdefg", 323},
		{"abcdefgh", 178}, {"abcdefghi", 442}, {"0123456789abcdef", 606}, {"héllo wörld", 861},
	} {
		keys := rows.Column{Type: rows.String}
		keys.AppendBytes([]byte(c.key))
		if got := bucketer.Bucket(&keys, 0); got != c.want {
			t.Errorf("key %q is in bucket %d, want %d", c.key, got, c.want)
		}
	}
}
