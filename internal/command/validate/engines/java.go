package engines

import (
	"cmp"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/release"
)

// javaDriver is classes of the drivers folder that run in a JVM of their own.
type javaDriver struct {
	sources []string
	// flink, unless empty, is the release that they need, and jars is all else.
	flink string
	jars  []string
}

// flinkModules make a client with SQL and a mini-cluster, together with what they depend on.
var flinkModules = []string{"flink-clients", "flink-table-api-java-bridge", "flink-table-planner-loader", "flink-table-runtime", "flink-connector-files"}

// withFlink adds a Flink writer to a format's Spark.
func withFlink(name string, spark *Engine, flink, connector string, sources ...string) *Engine {
	e := *spark
	e.Name, e.driver, e.Versions = name+" on Flink", "flink.py", maps.Clone(spark.Versions)
	e.Versions[strings.ToLower(name)+"-flink"] = flink
	e.java = &javaDriver{sources: append(sources, "Rows", "Batches", "FlinkWriter", "LiveStream"), flink: flink, jars: []string{connector}}
	return &e
}

// The engines with a Java driver.
var (
	IcebergFlink = withFlink("Iceberg", icebergIn("/"+Database+".db"), release.FlinkForIceberg,
		"org.apache.iceberg:iceberg-flink-runtime-"+minor(release.FlinkForIceberg)+":"+release.Iceberg)
	PaimonFlink = withFlink("Paimon", Paimon, release.FlinkForPaimon,
		"org.apache.paimon:paimon-flink-"+minor(release.FlinkForPaimon)+":"+release.Paimon, "PaimonSignal", "PaimonWriter")
	// Of Spark's packages, RocksDB needs Ivy and Py4J.
	RocksDB = &Engine{
		Name: "RocksDB", Versions: map[string]string{"rocksdb": release.RocksDB}, driver: "rocks.py", python: pyspark, LocalOnly: true,
		java: &javaDriver{sources: []string{"Rows", "Rocks"}, jars: []string{"org.rocksdb:rocksdbjni:" + release.RocksDB}},
	}
)

func minor(version string) string { return version[:strings.LastIndex(version, ".")] }

// IsFlink reports whether a Flink job makes the engine's commits.
func (e *Engine) IsFlink() bool { return e.java != nil && e.java.flink != "" }

// javaSettings are what jvm.py and flink.py take.
func (e *Engine) javaSettings(o Options, s3 store.S3Settings, have installed) (map[string]string, error) {
	if e.java == nil {
		return nil, nil
	}
	sparkJars := filepath.Join(have.packages, "pyspark", "jars")
	list := func(paths []string) string { return strings.Join(paths, string(os.PathListSeparator)) }
	settings := map[string]string{
		"java.program": javaProgram(), "java.sources": strings.Join(e.java.sources, " "), "java.classpath": list(have.javaJars),
		"java.py4j": filepath.Join(sparkJars, "py4j-"+py4j+".jar"),
	}
	if !e.IsFlink() {
		return settings, nil
	}
	own := append(slices.Clone(have.javaJars),
		filepath.Join(sparkJars, "hadoop-client-api-"+hadoop+".jar"), filepath.Join(sparkJars, "hadoop-client-runtime-"+hadoop+".jar"))
	flinkJars, err := filepath.Glob(filepath.Join(have.flink, "*.jar"))
	settings["java.classpath"] = list(slices.Concat(flinkJars, own))
	if o.Flink != "" {
		settings["java.sent"] = list(own)
	}
	// Hadoop fills these in, so that no key is written down.
	if s3.KeyID != "" {
		settings["hadoop.fs.s3a.access.key"], settings["hadoop.fs.s3a.secret.key"] = "${env.AWS_ACCESS_KEY_ID}", "${env.AWS_SECRET_ACCESS_KEY}"
	}
	if s3.SessionToken != "" {
		settings["hadoop.fs.s3a.session.token"] = "${env.AWS_SESSION_TOKEN}"
	}
	for name, value := range flinkSettings(o) {
		settings["flink."+name] = cmp.Or(o.Conf["flink."+name], value)
	}
	return settings, err
}

func flinkSettings(o Options) map[string]string {
	settings := map[string]string{
		"parallelism.default": strconv.Itoa(max(o.Writers, 1)), "table.local-time-zone": "UTC", "pipeline.name": "wabench",
		// The driver triggers each checkpoint, and a failure is to show at once.
		"execution.checkpointing.interval": "36500 d", "execution.checkpointing.timeout": "1 d", "restart-strategy.type": "none",
		// As in a job that is all SQL.
		"pipeline.object-reuse": "true",
		// The changes are in order already, and this would drop the deletes of rows that the job has not seen.
		"table.exec.sink.upsert-materialize": "NONE",
	}
	if host, port, err := net.SplitHostPort(o.Flink); err == nil {
		settings["rest.address"], settings["rest.port"], settings["rest.retry.max-attempts"] = host, port, "2"
		return settings
	}
	for _, name := range []string{"rest.address", "rest.bind-address", "jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host"} {
		settings[name] = "127.0.0.1"
	}
	settings["rest.bind-port"] = "0"
	settings["taskmanager.memory.network.min"], settings["taskmanager.memory.network.max"] = "256 mb", "256 mb"
	return settings
}
