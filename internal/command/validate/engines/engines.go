// Package engines installs the real engines into the user's cache folder, and runs statements on
// them in a child process.
package engines

import (
	"strings"

	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/internal/table/release"
)

// Engine is a process that can keep tables of one format.
type Engine struct {
	Name string
	// Versions names its parts.
	Versions map[string]string
	// LocalOnly says that it cannot keep its tables on S3.
	LocalOnly bool

	// driver is the program to run, and python what it needs, with all that depends on.
	driver string
	python []string
	// jars is empty unless the engine is Spark.
	jars     []string
	settings func(Options) map[string]string
	// java is nil unless a Java driver writes the table.
	java *javaDriver
}

// Database is the one that a validation makes its tables in.
const Database = "wabench"

// These come with Spark.
const py4j, hadoop = "0.10.9.9", "3.4.1"

var pyspark = []string{"pyspark==" + release.Spark, "py4j==" + py4j}

// The engines. Each format has a Spark of its own, since their extensions all parse SQL.
var (
	Iceberg = icebergIn("")
	Delta   = &Engine{
		Name: "Delta on Spark", Versions: map[string]string{"spark": release.Spark, "delta": release.Delta},
		driver: "spark.py", python: pyspark,
		jars: []string{"io.delta:delta-spark_" + release.SparkFlavor + ":" + release.Delta, "io.delta:delta-storage:" + release.Delta},
		settings: func(o Options) map[string]string {
			return map[string]string{
				"spark.sql.extensions":            "io.delta.sql.DeltaSparkSessionExtension",
				"spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
				"spark.sql.warehouse.dir":         o.Warehouse,
			}
		},
	}
	Paimon = &Engine{
		Name: "Paimon on Spark", Versions: map[string]string{"spark": release.Spark, "paimon": release.Paimon},
		driver: "spark.py", python: pyspark,
		jars: []string{"org.apache.paimon:paimon-spark-" + release.SparkFlavor + ":" + release.Paimon},
		settings: func(o Options) map[string]string {
			return map[string]string{
				"spark.sql.extensions":  "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions",
				"spark.sql.catalog.lab": "org.apache.paimon.spark.SparkCatalog", "spark.sql.catalog.lab.warehouse": o.Warehouse,
				"spark.sql.defaultCatalog": "lab",
				// The catalog makes this one at its start, and would otherwise leave a default.db behind.
				"spark.sql.catalog.lab.defaultDatabase": Database,
			}
		},
	}
	Hudi = &Engine{
		Name: "Hudi on Spark", Versions: map[string]string{"spark": release.Spark, "hudi": release.Hudi},
		driver: "spark.py", python: pyspark,
		jars: []string{"org.apache.hudi:hudi-spark" + strings.Replace(release.SparkFlavor, "_", "-bundle_", 1) + ":" + release.Hudi},
		settings: func(o Options) map[string]string {
			return map[string]string{
				"spark.sql.extensions":            "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
				"spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
				"spark.sql.warehouse.dir":         o.Warehouse,
				"spark.serializer":                "org.apache.spark.serializer.KryoSerializer", "spark.kryo.registrator": "org.apache.spark.HoodieSparkKryoRegistrar",
				// To size its objects, Hudi would otherwise try to attach a debugger to its own JVM.
				"spark.driver.extraJavaOptions": "-Djol.skipHotspotSAAttach=true -Djol.skipDynamicAttach=true",
			}
		},
	}
	// The last two packages hold copies of DuckDB's extensions, so that one installer serves all engines.
	// None of their code runs, and DuckDB loads an extension only with its makers' signature.
	DuckDB = &Engine{
		Name: "DuckDB", Versions: map[string]string{"duckdb": release.DuckDB}, driver: "duck.py", LocalOnly: true,
		python: []string{"duckdb==" + release.DuckDB, "duckdb-extension-ducklake==" + release.DuckDB, "duckdb-extension-sqlite-scanner==" + release.DuckDB},
	}
	DeltaRS = &Engine{
		Name: "delta-rs", Versions: map[string]string{"deltalake": release.DeltaRS},
		driver: "delta_rs.py",
		python: []string{
			"deltalake==" + release.DeltaRS, "pyarrow==27.0.0", "arro3-core==0.9.1",
			"Deprecated==1.3.1", "typing_extensions==4.16.0", "wrapt==2.5.2",
		},
	}
)

// icebergIn has its catalog in a folder of the warehouse.
func icebergIn(folder string) *Engine {
	return &Engine{
		Name: "Iceberg on Spark", Versions: map[string]string{"spark": release.Spark, "iceberg": release.Iceberg},
		driver: "spark.py", python: pyspark,
		jars: []string{"org.apache.iceberg:iceberg-spark-runtime-" + release.SparkFlavor + ":" + release.Iceberg},
		settings: func(o Options) map[string]string {
			return map[string]string{
				"spark.sql.extensions":       "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
				"spark.sql.catalog.lab":      "org.apache.iceberg.spark.SparkCatalog",
				"spark.sql.catalog.lab.type": "hadoop", "spark.sql.catalog.lab.warehouse": o.Warehouse + folder,
				"spark.sql.defaultCatalog": "lab",
			}
		},
	}
}

// s3Jars are the S3 client for the Hadoop that Spark brings.
var s3Jars = []string{"org.apache.hadoop:hadoop-aws:" + hadoop, "software.amazon.awssdk:bundle:2.24.6"}

// TakesSQL reports whether its statements are SQL, but for a few.
func (e *Engine) TakesSQL() bool { return e != DeltaRS && e != RocksDB }

// IsSpark reports whether the engine can run on a cluster.
func (e *Engine) IsSpark() bool { return len(e.jars) > 0 }

// NeedsJava reports whether it runs on a JVM.
func (e *Engine) NeedsJava() bool { return e.IsSpark() || e.java != nil }

// Of returns the engine that replays a system, or nil if there is none.
func Of(system systems.System) *Engine {
	return map[systems.Driver]*Engine{
		systems.IcebergOnSpark: Iceberg, systems.DeltaOnSpark: Delta, systems.HudiOnSpark: Hudi,
		systems.PaimonOnFlink: PaimonFlink, systems.IcebergOnFlink: IcebergFlink, systems.RocksDB: RocksDB,
		systems.DuckDB: DuckDB, systems.DeltaRS: DeltaRS,
	}[system.Driver()]
}
