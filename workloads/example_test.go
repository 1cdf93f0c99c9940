package workloads_test

import (
	"fmt"
	"log"

	"github.com/wabench/wabench/scenarios"
	"github.com/wabench/wabench/workloads"
)

func Example() {
	s, err := scenarios.Parse("orders.toml", []byte(`
table = { rows = 2, columns = [{ name = "quantity", type = "int", distinct = 9 }] }
phases = [{ commits = 2, batch = 2, mix = { insert = 1, update = 1, delete = 1 } }]`))
	if err != nil {
		log.Fatal(err)
	}
	workload, err := workloads.New(s)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(workload.Columns())
	for change := range workload.Changes() {
		fmt.Println(change.Due, change.Op, change.Values)
	}
	// Output:
	// [{id bigint} {quantity int}]
	// 0s load [1 2]
	// 0s load [2 1]
	// 1m0s insert [3 3]
	// 1m0s update [1 6]
	// 2m0s update [3 7]
	// 2m0s insert [4 8]
}
