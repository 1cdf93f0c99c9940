package delta

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/storage/store"
)

const sidecarFolder = logFolder + "/_sidecars"

// listing is the log's files from some version on.
type listing struct {
	commits map[int64]store.Entry
	// checkpoints has the files of one whole checkpoint for each version that has any.
	checkpoints map[int64][]string
	// sizeBytes adds up the files that are named after each version.
	sizeBytes map[int64]int64
	sidecars  map[string]int64
	checksums map[int64]bool
	// latest is -1 if there is no version.
	latest int64
}

// The names in the log: a version, and then an ending. A compacted range belongs to its last version.
var (
	versioned = regexp.MustCompile(`^(?:\d{20}\.)?(\d{20})(\.[^/]+)$`)
	// A checkpoint is one file, a numbered part of several, or named by a UUID.
	checkpointName = regexp.MustCompile(`^\.checkpoint(?:\.parquet|\.(\d{10})\.(\d{10})\.parquet|\.[^.]+\.(?:json|parquet))$`)
)

func newListing(entries []store.Entry) listing {
	l := listing{
		commits: map[int64]store.Entry{}, checkpoints: map[int64][]string{},
		sizeBytes: map[int64]int64{}, sidecars: map[string]int64{}, checksums: map[int64]bool{}, latest: -1,
	}
	parts := map[[2]int64][]string{}
	for _, e := range entries {
		if strings.HasPrefix(e.Path, sidecarFolder+"/") {
			l.sidecars[e.Path] = e.SizeBytes
		}
		match := versioned.FindStringSubmatch(strings.TrimPrefix(e.Path, logFolder+"/"))
		if match == nil {
			continue
		}
		version, err := strconv.ParseInt(match[1], 10, 63)
		if err != nil {
			continue
		}
		l.sizeBytes[version] += e.SizeBytes
		if e.Path == logPath(version, commitEnding) {
			l.commits[version], l.latest = e, max(l.latest, version)
		} else if e.Path == logPath(version, checksumEnding) {
			l.checksums[version] = true
		} else if part := checkpointName.FindStringSubmatch(match[2]); part != nil && e.SizeBytes > 0 {
			files := []string{e.Path}
			of, _ := strconv.ParseInt(part[2], 10, 64) // zero unless it is a part
			if of > 0 {
				files = append(parts[[2]int64{version, of}], e.Path)
				parts[[2]int64{version, of}] = files
			}
			if int64(len(files)) >= of {
				l.checkpoints[version], l.latest = files, max(l.latest, version)
			}
		}
	}
	return l
}

// start finds the newest checkpoint from which commits lead to a version, or -1 if they lead there
// from the very first. It stops early at the version have, whose state is at hand.
func (l listing) start(version, have int64) (int64, error) {
	for ; version >= 0 && version != have && l.checkpoints[version] == nil; version-- {
		if _, ok := l.commits[version]; !ok {
			return 0, fmt.Errorf("%s is missing, and no checkpoint takes its place", logPath(version, commitEnding))
		}
	}
	return version, nil
}

// earliest is the oldest version from which every one up to the latest can be built.
func (l listing) earliest() int64 {
	earliest := l.latest
	for version := l.latest; ; version-- {
		if version < 0 {
			return 0
		}
		if l.checkpoints[version] != nil {
			earliest = version
		}
		if _, ok := l.commits[version]; !ok {
			return earliest
		}
	}
}

// gap is the newest version whose commit is missing although an older one is there, or else -1.
func (l listing) gap() int64 {
	missing := l.latest
	for missing >= 0 && l.commits[missing].Path != "" {
		missing--
	}
	for version := range l.commits {
		if version < missing {
			return missing
		}
	}
	return -1
}
