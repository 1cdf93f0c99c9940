package compact

import "slices"

// A bin is a list of files, or of parts of them, with their weight.
type bin[T any] struct {
	files       []T
	weightBytes int64
}

// pack puts each file, in order, in the first open bin that has room, or else in a new one. When
// more than lookback bins are open, it closes one (Iceberg's BinPacking): the heaviest if
// heaviestFirst is set, otherwise the oldest. It returns the bins in the order of closing.
func pack[T any](files []T, weightBytes func(T) int64, binBytes int64, lookback int, heaviestFirst bool) [][]T {
	var closed [][]T
	var open []bin[T]
	for _, f := range files {
		weight := weightBytes(f)
		i := slices.IndexFunc(open, func(b bin[T]) bool { return b.weightBytes+weight <= binBytes })
		if i < 0 {
			i, open = len(open), append(open, bin[T]{})
		}
		open[i] = bin[T]{append(open[i].files, f), open[i].weightBytes + weight}
		if len(open) > lookback {
			out := 0
			for j, b := range open {
				if heaviestFirst && b.weightBytes > open[out].weightBytes {
					out = j
				}
			}
			closed = append(closed, open[out].files)
			open = slices.Delete(open, out, out+1)
		}
	}
	for _, b := range open {
		closed = append(closed, b.files)
	}
	return closed
}
