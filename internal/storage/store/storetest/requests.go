package storetest

import "github.com/wabench/wabench/internal/storage/ledger"

// Requests is the part of some work that a store can see, to compare with what it has fetched.
func Requests(w ledger.Work) ledger.Work {
	w.DecodeBytes, w.DecodeValues, w.ReplayTasks = 0, 0, 0
	return w
}
