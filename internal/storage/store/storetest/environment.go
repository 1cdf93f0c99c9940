package storetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The keys that UseS3 sets.
const (
	AccessKey = "WABENCHTESTACCESSKEY"
	SecretKey = "wabench/test+secret/key"
)

// UseS3 points the AWS environment at a test's own server for the rest of the test, and hides
// every setting, shared file and role of whoever runs it.
func UseS3(t *testing.T, endpoint string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	none := filepath.Join(t.TempDir(), "none")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", none)
	t.Setenv("AWS_CONFIG_FILE", none)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", endpoint)
	t.Setenv("AWS_REGION", "us-east-1")
	t.Setenv("AWS_ACCESS_KEY_ID", AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", SecretKey)
}
