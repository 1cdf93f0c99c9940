package interop

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/wabench/wabench/internal/storage/store/storetest"
)

const (
	loopback = "127.0.0.1"
	bucket   = "lab"
)

// startS3 starts SeaweedFS on loopback with one bucket, and points the environment at it. The
// client that it returns does not go through the store.
func startS3(t *testing.T) *minio.Client {
	dir := t.TempDir()
	identities := fmt.Sprintf(`{"identities": [{"name": "lab", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, storetest.AccessKey, storetest.SecretKey)
	must(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	args := []string{
		"-logtostderr", "server", "-dir=" + dir, "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=16", "-volume.minFreeSpace=0",
		"-filer", "-filer.localSocket=filer.sock",
		"-s3", "-s3.ip.bind=" + loopback, "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0",
	}
	services := []string{"s3", "master", "volume", "filer"}
	ports := freePorts(t, 2*len(services))
	for i, service := range services {
		args = append(args, "-"+service+".port="+ports[2*i], "-"+service+".port.grpc="+ports[2*i+1])
	}
	address := net.JoinHostPort(loopback, ports[0])
	storetest.UseS3(t, "http://"+address)

	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	server := exec.Command("weed", args...)
	// With no environment, it finds neither the user's configuration nor keys to accept.
	server.Dir, server.Env, server.Stdout, server.Stderr = dir, []string{"HOME=" + dir}, log, log
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		_ = log.Close()
		// No flag moves these sockets, which are named after the ports.
		for i, service := range services {
			_ = os.Remove("/tmp/seaweedfs-" + service + "-grpc-" + ports[2*i+1] + ".sock")
		}
	})

	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(storetest.AccessKey, storetest.SecretKey, ""), Region: "us-east-1", MaxRetries: 1})
	must(t, err)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if err = firstWrite(t.Context(), client); err == nil {
			return client
		}
		if time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("SeaweedFS did not start: %v\n%s", err, text)
		}
	}
}

// firstWrite succeeds once all of the server's parts have found each other.
func firstWrite(ctx context.Context, client *minio.Client) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	made := client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{})
	if _, err := client.PutObject(ctx, bucket, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{}); err != nil {
		return errors.Join(made, err)
	}
	return nil
}

func freePorts(t *testing.T, n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		must(t, err)
		defer listener.Close() // held until all are chosen, so that they differ
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
