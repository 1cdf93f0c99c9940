package systems

import (
	"slices"
	"strings"

	"github.com/wabench/wabench/formats"
	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/systems/compact"
	"github.com/wabench/wabench/internal/text/suggest"
	"github.com/wabench/wabench/internal/workload/cohorts"
)

// maxCurveColumns is Delta's limit for CLUSTER BY.
const maxCurveColumns = 4

// clustering reads the columns that an option lists. It is nil if there are none.
func clustering(s *settings, option, list string, curve formats.Curve, sortsWithin bool) *formats.Clustering {
	if list == "" {
		return nil
	}
	c, names := &formats.Clustering{Curve: curve, SortsWithin: sortsWithin}, columnNames(s.Schema, s.Schema.All())
	for written := range strings.SplitSeq(list, ",") {
		name := strings.Trim(strings.TrimSpace(written), "`\"'[]")
		if first, rest, _ := strings.Cut(name, " "); slices.Contains([]string{"asc", "asc nulls first"}, strings.ToLower(rest)) {
			name = first
		}
		column := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		switch {
		case column < 0:
			s.fail(option, "the table has no column %q%s", name, suggest.Hint(name, names))
		case slices.Contains(c.Columns, column):
			s.fail(option, "%q is listed twice", name)
		case s.Schema.Partitioned && column == s.Schema.PartitionColumn():
			s.fail(option, "%q is the partition column, which has one value in all files that are rewritten together", name)
		case s.Simulate && cohorts.ColumnFollows(s.Table, column) != cohorts.Nothing && (column != rows.KeyColumn || strings.Contains(list, ",")):
			s.fail(option, "simulate cannot cluster by %q, whose values follow the order or time of the changes, unless it is the key alone; use run", name)
		}
		c.Columns = append(c.Columns, column)
	}
	if curve != formats.Linear && len(c.Columns) > maxCurveColumns {
		s.fail(option, "a curve takes at most %d columns", maxCurveColumns)
	}
	return c
}

// icebergClustering reads the strategy and the sort_order of rewrite_data_files.
func icebergClustering(s *settings) *formats.Clustering {
	order := get[string](s, "sort_order")
	if sorts := get[string](s, "strategy") == "sort"; sorts && order == "" {
		s.fail("strategy", `sort needs a sort_order, such as "user_id" or "zorder(user_id, product_id)"`)
	} else if !sorts && order != "" {
		s.fail("sort_order", "has no effect unless strategy is sort")
	}
	if list, found := strings.CutPrefix(strings.ToLower(order), "zorder("); found {
		return clustering(s, "sort_order", strings.TrimSuffix(list, ")")+" ", formats.ZOrderOfBytes, true)
	}
	return clustering(s, "sort_order", order, formats.Linear, true)
}

// clusteredBy spells the columns of a clustering for SQL.
func clusteredBy(s *settings, c *formats.Clustering) string {
	return quoted(", ", columnNames(s.Schema, c.Columns)...)
}

// isClustering reports whether a compactor orders the rows.
func isClustering(c formats.Compactor) bool {
	_, clusters := c.(compact.Cluster)
	b, packs := c.(compact.BinPack)
	return clusters || packs && b.Clustering != nil
}

// ClustersLoad reports whether the first compaction would cluster a load of some size, and then leave it alone for good.
func (p *Parts) ClustersLoad(sizeBytes int64) bool {
	c, ok := p.Compactor().(compact.Cluster)
	return ok && p.settings.Compacts && c.CubeBytes > 0 && sizeBytes >= c.CubeBytes
}
