package store_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/storage/store"
)

func TestURI(t *testing.T) {
	for location, want := range map[string]string{
		"/data/a b%20/":           "file:///data/a b%20",
		"file:///data/x/../t/":    "file:///data/t",
		"file:/data/t":            "file:///data/t",
		"file://localhost/data/t": "file:///data/t",
		"s3://bucket":             "s3://bucket",
		"s3://bucket/":            "s3://bucket",
		"s3a://bucket/a":          "s3://bucket/a",
		"S3://bucket/a/b//":       "s3://bucket/a/b",
		"s3://bucket/me@work:1/t": "s3://bucket/me@work:1/t",
	} {
		if got, err := store.URI(location); got != want || err != nil {
			t.Errorf("URI(%q) = %q, %v; want %q", location, got, err, want)
		}
		if got := store.Redact(location); got != location {
			t.Errorf("Redact(%q) = %q, but it holds no secret", location, got)
		}
	}
}

func TestRelativeFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	want, _ := filepath.Abs("table")
	uri, err := store.URI("table")
	if err != nil {
		t.Fatal(err)
	}
	for _, location := range []string{"table", uri} {
		if got, err := store.At(t.Context(), location); err != nil || got != store.Local(want) {
			t.Errorf("At(%q) = %v, %v; want %s", location, got, err, want)
		}
	}
}

func TestBadLocations(t *testing.T) {
	for location, want := range map[string]string{
		"":                              "empty",
		"gs://bucket/t":                 "gs:// is not supported",
		"https://me:HUSH@host/t":        "https://***@host/t: https:// is not supported",
		"abfs://box/t?sig=HUSH":         "abfs://box/t?***",
		"file://data/t":                 "absolute path",
		"s3://":                         "not a bucket's name",
		"s3://localhost:9000/bucket":    "AWS_ENDPOINT_URL",
		"s3://bucket/a/../b":            `".." part`,
		"s3://bucket//a":                `".." part`,
		"s3://HUSH@bucket/t":            "s3://***@bucket/t: a location cannot hold credentials",
		"s3://HUSH:HUSH/HUSH@b/t":       "s3://***@b/t: a location cannot hold credentials",
		"s3://HUSH:12/HUSH@bucket":      "cannot hold credentials",
		"s3://HUSH:HUSH/HUSH":           "cannot hold credentials",
		"s3://bucket/t?secret_key=HUSH": "cannot hold credentials",
		"s3://host:80/t?key=a@HUSH":     "cannot hold credentials",
	} {
		_, err := store.URI(location)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+store.Redact(location), "HUSH") {
			t.Errorf("URI(%q): %v; want %q and no secret", location, err, want)
		}
	}
}

func TestJoin(t *testing.T) {
	for location, want := range map[string]string{
		"s3://bucket": "s3://bucket/t", "s3://bucket/a/": "s3://bucket/a/t", "file:///": "file:///t", "out/": filepath.Join("out", "t"),
	} {
		if got := store.Join(location, "t"); got != want {
			t.Errorf("Join(%q) = %q, want %q", location, got, want)
		}
	}
}
