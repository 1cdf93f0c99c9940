package suggest

import (
	"strings"
	"testing"
)

var keys = strings.Fields("rate batch mix at commits commit_every num-sorted-run.compaction-trigger hudi-cow hudi-mor")

func TestNearest(t *testing.T) {
	for name, want := range map[string]string{
		"comit_every":        "commit_every",
		"Commit-Every":       "commit_every",
		"commit":             "commits",
		"RATE":               "rate",
		"rtae":               "rate",
		"batch_size":         "batch",
		"compaction-trigger": "num-sorted-run.compaction-trigger",
		"hudi":               "hudi-cow",
		"id":                 "",
		"writers":            "",
		"":                   "",
	} {
		if got, ok := Nearest(name, keys); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", name, got, ok, want)
		}
	}
}

func TestHint(t *testing.T) {
	for _, c := range []struct {
		name  string
		known []string
		want  string
	}{
		{"zsdt", []string{"zstd", "gzip"}, `; did you mean "zstd"?`},
		{"brotli", []string{"zstd", "gzip"}, "; choose from zstd, gzip"},
		{"brotli", strings.Fields("a b c d e f g h i j k"), ""},
		{"brotli", nil, ""},
	} {
		if got := Hint(c.name, c.known); got != c.want {
			t.Errorf("Hint(%q, %q) = %q, want %q", c.name, c.known, got, c.want)
		}
	}
}
