// Package release pins the upstream releases that the lab follows and is validated against.
// After a change here, `make fidelity` must record the real engines again.
package release

// The releases.
const (
	Spark   = "4.0.5"
	Iceberg = "1.11.0"
	Delta   = "4.4.0"
	Paimon  = "2.1.0"
	DeltaRS = "1.7.0"
	Hudi    = "1.2.1"
	DuckDB  = "1.5.5"
	RocksDB = "11.8.1"

	// Each of the two formats runs on the newest Flink that it has a connector for.
	FlinkForPaimon  = "2.2.1"
	FlinkForIceberg = "2.1.1"

	// SparkFlavor ends the name of a connector: Spark's minor version, and Scala's.
	SparkFlavor = "4.0_2.13"
)
