package interop

import (
	"slices"
	"testing"
)

func TestReadersOfTheSecondFormatReturnTheOraclesRows(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ system, option, script string }{
		{"delta-cow", "delta.universalFormat.enabledFormats=iceberg", "read_iceberg.py"},
		{"iceberg-cow", "xtable.targetFormats=delta", "read_delta.py"},
		{"hudi-cow", "xtable.targetFormats=iceberg", "read_iceberg.py"},
		{"hudi-cow", "xtable.targetFormats=delta", "read_delta.py"},
	} {
		for _, shape := range shapes {
			t.Run(c.system+"/"+c.option+"/"+shape.name, func(t *testing.T) {
				t.Parallel()
				sets := []string{option(c.option), "phases.churn.commits=14", "maintenance.retain=3min", "maintenance.expire_every=4min"}
				wantOraclesRows(t, keep(t, c.system, slices.Concat(shape.sets, sets)), pythonReader(c.script))
			})
		}
	}
}
