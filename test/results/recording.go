package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// RecordingPath is where a real engine's run of a scenario is kept, beside a test.
func RecordingPath(scenario, label string) string {
	return filepath.Join("testdata", scenario, label+".json")
}

// Record replaces a recording. A failure lets the test go on, so that its other recordings are kept.
func Record(t *testing.T, scenario, label string, recording any) {
	t.Helper()
	data, err := json.MarshalIndent(recording, "", " ")
	path := RecordingPath(scenario, label)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = os.WriteFile(path, append(data, '\n'), 0o666)
	}
	if err != nil {
		t.Error(err)
	}
}

// Recorded reads what [Record] wrote.
func Recorded[T any](t *testing.T, scenario, label string) (recording T) {
	t.Helper()
	data, err := os.ReadFile(RecordingPath(scenario, label))
	if err == nil {
		err = json.Unmarshal(data, &recording)
	}
	if err != nil {
		t.Fatalf("%s in %s: %v", label, scenario, err)
	}
	return recording
}
