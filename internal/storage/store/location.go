package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// At returns the backend at a location: a folder, file:///folder or s3://bucket/prefix. It sends
// no request and creates nothing. When ctx ends, so do an S3 backend's requests, except removals.
func At(ctx context.Context, location string) (Backend, error) {
	p, err := parse(location)
	if err != nil {
		return nil, err
	}
	if p.bucket == "" {
		return Local(p.folder), nil
	}
	return newS3(ctx, p)
}

// URI returns the absolute URI that a table at a location records, without a final slash. As in
// Hadoop and Iceberg, its path is not percent-encoded.
func URI(location string) (string, error) {
	p, err := parse(location)
	if err != nil {
		return "", err
	}
	return p.uri(), nil
}

// Join returns the location of a folder inside another.
func Join(location, name string) string {
	if schemePattern.MatchString(location) {
		return strings.TrimSuffix(location, "/") + "/" + name
	}
	return filepath.Join(location, name)
}

// Redact returns any location, valid or not, without the parts that could hold a secret.
func Redact(location string) string {
	scheme := schemePattern.FindString(location)
	if scheme == "" || isFile(location) {
		return location
	}
	// net/url cannot do this: a secret key may hold a slash, which it takes for the end of the host.
	rest := location[len(scheme):]
	if host, _, _ := strings.Cut(rest, "/"); strings.ContainsAny(host, ":@") {
		if at := strings.LastIndex(rest, "@"); at >= 0 {
			if strings.Contains(rest[:at], "?") {
				return scheme + hidden
			}
			scheme, rest = scheme+hidden+"@", rest[at+1:]
		} else if !hostAndPort.MatchString(host) {
			return scheme + hidden
		}
	}
	if before, _, found := strings.Cut(rest, "?"); found {
		rest = before + "?" + hidden
	}
	return scheme + rest
}

const hidden = "***"

var (
	// A scheme has two letters or more, so that a Windows drive is not one.
	schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)
	hostAndPort   = regexp.MustCompile(`^[^:]+:\d{1,5}$`)
	// Hadoop writes file:/folder.
	filePattern = regexp.MustCompile(`^(?i:file):(?://(?:localhost)?(/.*)|(/(?:[^/].*)?))$`)
)

func isFile(location string) bool { return filePattern.MatchString(location) }

// place is an absolute folder, or else a bucket and a prefix with no slash at either end.
type place struct{ folder, bucket, prefix string }

func (p place) uri() string {
	if p.bucket != "" {
		return strings.TrimSuffix("s3://"+p.bucket+"/"+p.prefix, "/")
	}
	return strings.TrimSuffix("file:///"+strings.TrimPrefix(filepath.ToSlash(p.folder), "/"), "/")
}

func parse(location string) (place, error) {
	if location == "" {
		return place{}, errors.New("the location is empty")
	}
	if match := filePattern.FindStringSubmatch(location); match != nil {
		location = match[1] + match[2]
		if filepath.VolumeName(location[1:]) != "" {
			location = location[1:]
		}
	}
	scheme := schemePattern.FindString(location)
	if scheme == "" {
		folder, err := filepath.Abs(location)
		return place{folder: folder}, err
	}
	shown := Redact(location)
	switch {
	case strings.EqualFold(scheme, "file://"):
		return place{}, fmt.Errorf("%s: a file URL needs an absolute path, as in file:///data/table", shown)
	case !slices.Contains([]string{"s3://", "s3a://", "s3n://"}, strings.ToLower(scheme)): // the last two are Hadoop's
		return place{}, fmt.Errorf("%s: %s is not supported; give a folder, file:///folder or s3://bucket/prefix", shown, scheme)
	case shown != location:
		return place{}, fmt.Errorf("%s: a location cannot hold credentials or settings; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", shown)
	}
	bucket, prefix, _ := strings.Cut(strings.TrimRight(location[len(scheme):], "/"), "/")
	if strings.Contains(bucket, ":") || s3utils.CheckValidBucketName(bucket) != nil {
		return place{}, fmt.Errorf("%s: %q is not a bucket's name; write s3://bucket/prefix, and put a server's address in AWS_ENDPOINT_URL", shown, bucket)
	}
	// Servers disagree on whether these name a folder of their own.
	odd := func(part string) bool { return part == "" || part == "." || part == ".." }
	if prefix != "" && slices.ContainsFunc(strings.Split(prefix, "/"), odd) {
		return place{}, fmt.Errorf(`%s: a prefix cannot have an empty, "." or ".." part`, shown)
	}
	return place{bucket: bucket, prefix: prefix}, nil
}
