package inspect

import (
	"github.com/wabench/wabench/internal/layout"
	"github.com/wabench/wabench/internal/layout/delta"
	"github.com/wabench/wabench/internal/layout/ducklake"
	"github.com/wabench/wabench/internal/layout/hudi"
	"github.com/wabench/wabench/internal/layout/iceberg"
	"github.com/wabench/wabench/internal/layout/paimon"
)

// protocol is a format that can be read.
type protocol struct {
	name string
	// trace matches a file that each of its tables has.
	trace string
	open  layout.Open
}

// protocols has Iceberg last, because the others can describe their tables in its metadata too.
var protocols = []protocol{
	{"paimon", "schema/schema-*", paimon.Open},
	{"hudi", ".hoodie/hoodie.properties", hudi.Open},
	{"ducklake", ducklake.CatalogName, ducklake.Open},
	{"delta", "_delta_log/*.json", delta.Open},
	{"iceberg", "metadata/*.metadata.json", iceberg.OpenNewest},
}
