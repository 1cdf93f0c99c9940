package interop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/table/release"
)

func TestLongValidateOnAFlinkCluster(t *testing.T) {
	for _, c := range []struct {
		system, flink string
		engine        *engines.Engine
	}{{"paimon", release.FlinkForPaimon, engines.PaimonFlink}, {"iceberg-eq", release.FlinkForIceberg, engines.IcebergFlink}} {
		t.Run(c.system, func(t *testing.T) {
			must(t, startEngine(t, c.engine, t.TempDir()).Close()) // which installs Flink
			store := t.TempDir()
			validate(t, c.system, "--flink", startFlink(t, c.flink), "--store", store)
			if left := survey(t, store); len(left) > 1 {
				t.Errorf("%d files and folders are left in the store", len(left)-1)
			}
		})
	}
}

// flinkConfig has the sizes that Flink's start scripts would work out.
const flinkConfig = `rest.address: %[1]s
rest.bind-address: %[1]s
rest.port: %[2]s
jobmanager.rpc.address: %[1]s
jobmanager.bind-host: %[1]s
jobmanager.rpc.port: %[3]s
taskmanager.host: %[1]s
taskmanager.bind-host: %[1]s
io.tmp.dirs: %[4]s
taskmanager.numberOfTaskSlots: 2
taskmanager.cpu.cores: 2
taskmanager.memory.task.heap.size: 1g
taskmanager.memory.task.off-heap.size: 128m
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.managed.size: 128m
taskmanager.memory.network.min: 64m
taskmanager.memory.network.max: 64m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
`

// startFlink starts a session cluster on loopback, which has only Flink's own jars, and returns its REST address.
func startFlink(t *testing.T, version string) string {
	folder, ports := t.TempDir(), freePorts(t, 2)
	must(t, os.WriteFile(filepath.Join(folder, "config.yaml"), fmt.Appendf(nil, flinkConfig, loopback, ports[0], ports[1], folder), 0o666))
	for _, class := range []string{"entrypoint.StandaloneSessionClusterEntrypoint", "taskexecutor.TaskManagerRunner"} {
		// Flink's own config.yaml opens these too.
		daemon := exec.Command("java", "--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
			"--add-opens=java.base/java.nio=ALL-UNNAMED", "-Djava.io.tmpdir="+folder,
			"-cp", filepath.Join(os.Getenv("WABENCH_CACHE"), "flink-"+version, "*"), "org.apache.flink.runtime."+class, "--configDir", folder)
		must(t, daemon.Start())
		t.Cleanup(func() {
			_ = daemon.Process.Signal(syscall.SIGTERM)
			_ = daemon.Wait()
		})
	}
	return awaitPort(t, "Flink", ports[0])
}
