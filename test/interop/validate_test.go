package interop

import (
	"encoding/json"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/compare/accuracy"
	"github.com/wabench/wabench/simulator"
)

// brief has two compactions and an expiry, in as few commits as that takes.
var brief = []string{
	"phases.churn.commits=7", "phases.churn.batch=1500", "table.rows=12000", "table.file_size=1MB", "environment.writers=2",
	"maintenance.compact_every=3min", "maintenance.expire_every=5min", "maintenance.retain=2min",
}

// validate holds a live validation to the lab's aims, and returns its folder.
func validate(t *testing.T, systems string, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	runs := wabench(t, out, slices.Concat([]string{"validate", scenario, "--strict", "--systems", systems}, setFlags(brief), flags)...)
	pairs := accuracy.Pairs(&simulator.Result{Runs: runs})
	if len(pairs) != strings.Count(systems, ",")+1 {
		t.Fatalf("%d real runs for %s", len(pairs), systems)
	}
	for _, p := range pairs {
		for _, metric := range []string{"rows_written", "bytes_data", "bytes_deletes", "bytes_metadata"} {
			mayLack := metric == "bytes_deletes" || p.Lab.System == "lsm-leveled" && metric != "rows_written"
			if gap := p.Gap(metric); math.Abs(gap) > p.Bar(metric) || math.IsNaN(gap) && !mayLack {
				t.Errorf("%s: the lab's %s is off by %s", p.Lab.Label, metric, accuracy.Format(gap))
			}
		}
	}
	return out
}

func TestValidateOnThisMachine(t *testing.T) {
	out := validate(t, "iceberg-dv,paimon,lsm-leveled,delta-rs,ducklake", "--keep")
	for name, want := range map[string]string{
		"replay-iceberg-dv.sql": "rewrite_data_files", "replay-delta-rs.py": ".merge(",
		"report.html": "iceberg-dv@real", "charts/real-paimon-files.csv": "paimon@real",
		"replay-paimon.sql": "-- On Flink\nCREATE TABLE", "replay-lsm-leveled.py": "table.commit(",
	} {
		if text, err := os.ReadFile(filepath.Join(out, name)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v)", name, want, err)
		}
	}
	wantInspectionOfReal(t, out, "ducklake", "catalog.sqlite")
}

// wantInspectionOfReal compares inspect, at the end, with what the validation counted on the way.
func wantInspectionOfReal(t *testing.T, out, label, file string) {
	t.Helper()
	var result simulator.Result
	data, err := os.ReadFile(filepath.Join(out, "result.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &result))
	dirs, err := filepath.Glob(filepath.Join(out, "tables", "wabench.db", strings.ReplaceAll(label, "-", "_")+"*"))
	if must(t, err); len(dirs) != 1 {
		t.Fatalf("the tables of %s are %q", label, dirs)
	}
	counted := result.Runs[slices.IndexFunc(result.Runs, func(r simulator.SystemRun) bool { return r.Label == label+accuracy.RealSuffix })]
	found := wabench(t, filepath.Join(t.TempDir(), "out"), "inspect", filepath.Join(dirs[0], file))[0]
	if found.System != label {
		t.Errorf("inspect takes %s for %s", label, found.System)
	}
	for _, name := range []string{"data_files", "delete_files", "merge_width"} {
		wantMetric(t, found, name, int64(counted.Metrics[name]))
	}
	if _, known := found.Metrics["live_rows"]; known {
		wantMetric(t, found, "live_rows", int64(counted.Metrics["live_rows"]))
	}
}

func TestLongValidateHudi(t *testing.T) {
	out := validate(t, "hudi-cow,hudi-mor", "--keep")
	wantInspectionOfReal(t, out, "hudi-cow", "")
	wantInspectionOfReal(t, out, "hudi-mor", "")
}

func TestLongValidateOnACluster(t *testing.T) {
	master, workers := startCluster(t)
	store := t.TempDir()
	validate(t, "paimon,iceberg-mor,delta-dv", "--master", master, "--store", store, "--conf", "spark.executor.memory=1g")
	for _, worker := range workers {
		logs, _ := filepath.Glob(filepath.Join(worker, "app-*", "*", "stderr"))
		if !slices.ContainsFunc(logs, func(log string) bool {
			text, _ := os.ReadFile(log)
			return strings.Contains(string(text), "Finished task")
		}) {
			t.Errorf("the worker in %s ran no task", worker)
		}
	}
	if left := survey(t, store); len(left) > 1 {
		t.Errorf("%d files and folders are left in the store", len(left)-1)
	}
}

func TestLongValidateOnS3(t *testing.T) {
	client := startS3(t)
	validate(t, "paimon,iceberg-eq,iceberg-dv,delta-dv,delta-rs", "--store", "s3://"+bucket+"/trial")
	for object := range client.ListObjects(t.Context(), bucket, minio.ListObjectsOptions{Prefix: "trial/", Recursive: true}) {
		if !strings.HasSuffix(object.Key, "/") {
			t.Fatalf("%s is left in the store (%v)", object.Key, object.Err)
		}
	}
}

// startCluster starts a standalone master and two workers on loopback. It returns the master's
// URL and the workers' folders.
func startCluster(t *testing.T) (master string, workers []string) {
	must(t, startEngine(t, engines.Iceberg, t.TempDir()).Close()) // which installs Spark
	homes, _ := filepath.Glob(filepath.Join(os.Getenv("WABENCH_CACHE"), "pyspark-"+engines.Iceberg.Versions["spark"]+"-*", "pyspark"))
	if len(homes) == 0 {
		t.Fatal("Spark is not in WABENCH_CACHE")
	}
	start := func(class string, args ...string) string {
		ports := freePorts(t, 2)
		daemon := exec.Command("bash", slices.Concat([]string{
			filepath.Join(homes[0], "bin", "spark-class"), "org.apache.spark.deploy." + class,
			"--host", loopback, "--port", ports[0], "--webui-port", ports[1],
		}, args)...)
		daemon.Env = append(os.Environ(), "SPARK_HOME="+homes[0], "SPARK_LOCAL_IP="+loopback, "SPARK_LOCAL_HOSTNAME="+loopback,
			"SPARK_LOCAL_DIRS="+t.TempDir(), "SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false", "AWS_EC2_METADATA_DISABLED=true")
		must(t, daemon.Start())
		t.Cleanup(func() {
			_ = daemon.Process.Signal(syscall.SIGTERM) // so that a worker ends its executors
			_ = daemon.Wait()
		})
		return awaitPort(t, class, ports[0])
	}
	master = "spark://" + start("master.Master")
	for range 2 {
		workers = append(workers, t.TempDir())
		start("worker.Worker", "--cores", "1", "--memory", "2g", "--work-dir", workers[len(workers)-1], master)
	}
	return master, workers
}

// awaitPort returns a daemon's address once it listens.
func awaitPort(t *testing.T, daemon, port string) string {
	address := net.JoinHostPort(loopback, port)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		connection, err := net.Dial("tcp", address)
		if err == nil {
			must(t, connection.Close())
			return address
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s did not start: %v", daemon, err)
		}
	}
}
