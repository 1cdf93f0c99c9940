package reports

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wabench/wabench/simulator"
)

// validation has engines that agree with the lab, but for iceberg-dv's. That of iceberg-mor failed.
func validation(t *testing.T) *simulator.Result {
	r := sample(t)
	r.Kind, r.Mode, r.Checks = simulator.KindValidation, "validate", nil
	labs := r.Runs
	r.Runs = nil
	for _, lab := range labs {
		if lab.Label != "lsm-leveled" {
			lab.Validated = "Engine 1.2"
		}
		if r.Runs = append(r.Runs, lab); lab.Validated == "" || lab.Label == "iceberg-mor" {
			continue
		}
		engine := lab
		engine.Label, engine.RealOf, engine.Metrics = lab.Label+"@real", lab.Label, maps.Clone(lab.Metrics)
		if lab.Label == "iceberg-dv" {
			engine.Metrics["bytes_data"] *= 5
			engine.Metrics["write_amp"] *= 5
		}
		r.Runs = append(r.Runs, engine)
	}
	return r
}

func TestAValidationShowsItsMisses(t *testing.T) {
	wantText(t, strings.Join(strings.Fields(tableText(t, validation(t))), " "),
		"largest error in write amplification is -80%, for iceberg-dv.",
		"! For iceberg-dv, the lab is off by -80% in data bytes (its aim is 10%).",
		"It misses that paimon is below iceberg-dv; iceberg-eq is below iceberg-dv.",
		"! The real engine did not finish iceberg-mor.",
		"Validated in rows and bytes written, on up to 3M rows:", "iceberg-dv against Engine 1.2.", "Not validated: lsm-leveled.")
}

func TestAValidationIsSavedAndLoaded(t *testing.T) {
	dir, r := t.TempDir(), validation(t)
	must(t, Save(dir, r))
	for name, want := range map[string]string{
		"charts/real-paimon-files.svg": "L0 file count", "charts/real-iceberg-eq-stored.csv": "iceberg-eq@real",
		"charts/write-amp.csv": "iceberg-dv@real", "report.html": "Not validated: lsm-leveled.",
	} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		wantText(t, string(text), want)
	}
	loaded, err := Load(filepath.Join(dir, "result.json"))
	must(t, err)
	if got, want := tableText(t, loaded), tableText(t, r); got != want {
		t.Errorf("the saved result reads differently:\n%s", got)
	}
}
