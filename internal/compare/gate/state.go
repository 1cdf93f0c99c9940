package gate

import "slices"

// tableState lists the metrics that tell how healthy a stored table is now. Left out are flows,
// means and maxima, which describe its history, and the bytes of retained files and of metadata,
// which compaction adds to.
var tableState = []string{
	"data_files", "small_files", "delete_files", "merge_width", "l0_files", "sorted_runs",
	"debt_bytes", "settle_bytes", "space_amp", "stored_live_bytes", "stored_unreferenced_bytes",
}

// growing are the metrics of the state that rise in proportion as a healthy table grows.
var growing = []string{"data_files", "debt_bytes", "settle_bytes"}

// expectedState is what a figure would now be if the table were as healthy as it was, and so the
// figure that the tolerance is added to. It is not judged if the inspections cannot tell that.
func expectedState(metric string, was, now map[string]float64, tolerance float64) (expected float64, judged bool) {
	rowGrowth, hasRows := ratio("live_rows", was, now)
	switch {
	case slices.Contains(growing, metric):
		growth := rowGrowth
		if !hasRows {
			growth, _ = ratio("data_file_bytes", was, now)
		}
		return was[metric] * max(growth, 1), true
	case metric == "stored_live_bytes":
		// Bytes per live row show dead rows in a table whose files are too small for a space_amp.
		_, hasSpaceAmp := ratio("space_amp", was, now)
		return was[metric] * rowGrowth, hasRows && !hasSpaceAmp
	case metric == "stored_unreferenced_bytes":
		// A few stray files, such as checksums, come with every write.
		return max(was[metric], tolerance*now["stored_bytes"]), true
	}
	return was[metric], true
}

// ratio is the new figure over the old one, or 1 if there is none.
func ratio(metric string, was, now map[string]float64) (_ float64, known bool) {
	if was[metric] <= 0 || now[metric] <= 0 {
		return 1, false
	}
	return now[metric] / was[metric], true
}
