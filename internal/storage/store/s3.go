package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/wabench/wabench/internal/storage/scratch"
)

const (
	// maxPutBytes is the most that S3 takes in one request.
	maxPutBytes   = 5 << 30
	removeTimeout = 30 * time.Second
	putGrace      = time.Second
	// uploadTag is the user metadata by which an upload knows its own object.
	uploadTag = "Wabench-Upload"
)

// s3 is a Backend under a prefix of a bucket.
type s3 struct {
	ctx         context.Context
	client      *minio.Core
	credentials *credentials.Credentials
	bucket      string
	// prefix is empty or ends with a slash.
	prefix string
}

func newS3(ctx context.Context, p place) (Backend, error) {
	client, creds, err := s3Client()
	if err != nil {
		return nil, err
	}
	return &s3{ctx, client, creds, p.bucket, strings.TrimPrefix(p.prefix+"/", "/")}, nil
}

// Create asks first whether the object exists, because some servers ignore a put's condition.
func (s *s3) Create(path string) (io.WriteCloser, error) {
	_, err := s.client.StatObject(s.ctx, s.bucket, s.prefix+path, minio.StatObjectOptions{})
	if err = s.explain(err); err == nil {
		return nil, fs.ErrExist
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	spool, err := scratch.NewFile("upload")
	if err != nil {
		return nil, err
	}
	return &s3Upload{s3: s, key: s.prefix + path, tag: rand.Text(), spool: spool}, nil
}

// s3Upload gathers an object in a temporary file, from which a failed request can be sent again.
type s3Upload struct {
	s3        *s3
	key, tag  string
	spool     *scratch.File
	sizeBytes int64
	writeErr  error
}

func (u *s3Upload) Write(p []byte) (int, error) {
	n, err := u.spool.Write(p)
	u.sizeBytes += int64(n)
	if err != nil {
		u.writeErr = err
	}
	return n, err
}

func (u *s3Upload) Close() error {
	defer u.dropSpool()
	if u.writeErr != nil {
		return u.writeErr
	}
	s := u.s3
	options := minio.PutObjectOptions{DisableMultipart: u.sizeBytes <= maxPutBytes, UserMetadata: map[string]string{uploadTag: u.tag}}
	options.SetMatchETagExcept("*")
	ctx, cancel := s.putContext()
	defer cancel()
	_, err := s.client.Client.PutObject(ctx, s.bucket, u.key, io.NewSectionReader(u.spool, 0, u.sizeBytes), u.sizeBytes, options)
	// If the answer to a put is lost, the next try runs into the object that the first one made.
	if err = s.explain(err); errors.Is(err, fs.ErrExist) && u.landed(s.ctx) {
		return nil
	}
	return err
}

// abort implements aborter.
func (u *s3Upload) abort() {
	u.dropSpool()
	ctx, cancel := u.s3.removalContext()
	defer cancel()
	if u.landed(ctx) {
		_ = u.s3.client.RemoveObject(ctx, u.s3.bucket, u.key, minio.RemoveObjectOptions{}) // the caller has an error to report
	}
}

func (u *s3Upload) landed(ctx context.Context) bool {
	info, err := u.s3.client.StatObject(ctx, u.s3.bucket, u.key, minio.StatObjectOptions{})
	return err == nil && info.UserMetadata[uploadTag] == u.tag
}

func (u *s3Upload) dropSpool() {
	_ = u.spool.Close() // nothing in it is needed any more
}

func (s *s3) Replace(path string, data []byte) error {
	ctx, cancel := s.putContext()
	defer cancel()
	_, err := s.client.Client.PutObject(ctx, s.bucket, s.prefix+path, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{})
	return s.explain(err)
}

func (s *s3) Get(path string) (data []byte, err error) {
	err = s.get(path, minio.GetObjectOptions{}, func(body io.Reader, _ minio.ObjectInfo, _ http.Header) error {
		data, err = io.ReadAll(body)
		return err
	})
	return data, s.explain(err)
}

var errRangeIgnored = errors.New("the server does not answer ranged reads")

// get sends one GET. The client retries up to the start of the answer, and this an answer that
// breaks off.
func (s *s3) get(path string, options minio.GetObjectOptions, read func(io.Reader, minio.ObjectInfo, http.Header) error) error {
	for attempt := 1; ; attempt++ {
		body, info, header, err := s.client.GetObject(s.ctx, s.bucket, s.prefix+path, options)
		if err != nil {
			return err
		}
		err = read(body, info, header)
		_ = body.Close() // it has been read, or has failed already
		if err == nil || errors.Is(err, errRangeIgnored) || attempt == s3Attempts {
			return err
		}
	}
}

// Open sends no request, so the first read is what finds an object missing.
func (s *s3) Open(path string) (Object, error) { return s3Object{s3: s, path: path}, nil }

type s3Object struct {
	noClose
	s3   *s3
	path string
}

func (o s3Object) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	if len(p) == 0 {
		return 0, nil
	}
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+int64(len(p))-1); err != nil {
		return 0, err
	}
	err = o.s3.get(o.path, options, func(body io.Reader, info minio.ObjectInfo, header http.Header) error {
		if offset > 0 && info.Size != 0 && !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)) {
			return errRangeIgnored
		}
		want := int64(len(p))
		if info.Size >= 0 {
			want = min(want, info.Size)
		}
		n, err = io.ReadFull(body, p[:want])
		return err
	})
	if err == nil && n < len(p) || minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return n, io.EOF
	}
	return n, o.s3.explain(err)
}

func (s *s3) List(folder string) (entries []Entry, _ error) {
	options := minio.ListObjectsOptions{Prefix: s.prefix + strings.TrimPrefix(folder+"/", "/"), Recursive: true}
	for object := range s.client.ListObjectsIter(s.ctx, s.bucket, options) {
		if object.Err != nil {
			return nil, s.explain(object.Err)
		}
		// Hadoop and consoles mark a folder with an empty object.
		if !strings.HasSuffix(object.Key, "/") {
			entries = append(entries, Entry{strings.TrimPrefix(object.Key, s.prefix), object.Size, object.LastModified})
		}
	}
	// The client ends a cancelled listing as if it were complete.
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	slices.SortFunc(entries, byPath)
	return entries, nil
}

// Remove succeeds if the object is missing, since S3 does not tell.
func (s *s3) Remove(path string) error {
	ctx, cancel := s.removalContext()
	defer cancel()
	return s.explain(s.client.RemoveObject(ctx, s.bucket, s.prefix+path, minio.RemoveObjectOptions{}))
}

// putContext gives a put that is under way when the backend's context ends a moment to finish.
// Cut off, it could still land after the run had looked for it and cleared its files away.
func (s *s3) putContext() (context.Context, context.CancelFunc) {
	if s.ctx.Err() != nil {
		return s.ctx, func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx))
	stop := context.AfterFunc(s.ctx, func() { time.AfterFunc(putGrace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

// removalContext outlives the backend's, so that an interrupted run can clear its files away.
func (s *s3) removalContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(s.ctx), removeTimeout)
}
