package plane

import (
	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/rows"
)

const (
	// TailBytes are what a reader fetches to learn a footer's size.
	TailBytes = 8
	// FooterRequests fetch those and the footer.
	FooterRequests = 2
)

// BufferedBytes sizes a buffered change, apart from its strings: a word for each field, and five
// more for its header, key, sequence number, kind and sort entry.
func BufferedBytes(schema rows.Schema) int64 {
	const extraWords = 5
	return int64(len(schema.Fields)+extraWords) * wordBytes
}

// LedgerKind says what a file's bytes count as. A server's log is a changelog, and its copy of the
// rows is an index, since no scan reads it.
func LedgerKind(f *formats.File) ledger.Kind {
	switch onServer := f.Place == formats.OnServer; {
	case f.Place == formats.InCatalog:
		return ledger.Metadata
	case f.Kind == formats.Changelog || f.Kind == formats.Log && onServer:
		return ledger.Changelog
	case f.Kind == formats.Index || onServer:
		return ledger.Index
	case f.Kind.HoldsRows():
		return ledger.Data
	default:
		return ledger.Deletes
	}
}

// HashBytes is what a key takes in the index of a dynamic bucket.
const HashBytes = 4
