package sim

// probes remembers the estimates that look for a read's worst moment between its rounds.
type probes struct {
	// probed says that there has been one since the last batch.
	probed bool
	count  int
	// worst holds the highest value at any probe of each thing that makes reads slow.
	worst [5]int64
}

// probe estimates every read just before a compaction commits, which is when it is slowest.
// Later compactions before the next batch start from a better table, and are passed over.
func (r *reader) probe() error {
	if _, gap := r.t.leaper.at(r.t.scheduler.Now()); gap != nil || r.probed || !r.nearsWorst() {
		return nil
	}
	r.probed = true
	r.count++
	for _, read := range r.reads {
		if r.t.spec.IsIncremental(read.index) {
			continue // its cost follows the commits that it reads, not the table's state
		}
		for _, q := range read.latest {
			if _, err := r.estimateWith(r.firstCache(), read, q); err != nil {
				return err
			}
		}
	}
	return nil
}

// nearsWorst spares a table of many files, or a long run, most of its probes, each of which walks all files. It is
// probed when something that makes reads slow is 2% above what it was at any probe so far, or up to 10% in a huge one.
func (r *reader) nearsWorst() (worse bool) {
	const fewFiles, fewProbes = 500, 1000
	step := 1 + 0.02*float64(min(r.roundsAlike(), 5))
	snap, all := r.t.Current(), r.t.gauges.shards.Total()
	files := snap.DataFiles + snap.DeleteFiles
	now := [...]int64{files, r.t.Layout.LiveBytes(), all.UncleanRows, all.MergeWidth, all.DeleteMemoryBytes}
	for i, value := range now {
		worse = worse || files <= fewFiles && r.count < fewProbes || float64(value) > step*float64(r.worst[i])
	}
	for i := 0; worse && i < len(now); i++ {
		r.worst[i] = max(r.worst[i], now[i])
	}
	return worse
}
