package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wabench/wabench/internal/storage/ledger"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/storage/store/storetest"
)

// These tests cover what a healthy server never does. The interop module runs the whole contract
// against a real one.

// server records requests, and answers each with a handler that can see the earlier ones.
type server struct {
	lock     sync.Mutex
	requests []*http.Request
}

func serve(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, earlier []*http.Request)) *server {
	s := &server{}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.lock.Lock()
		earlier := s.requests
		s.requests = append(s.requests, r)
		s.lock.Unlock()
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Last-Modified", time.Unix(1e9, 0).UTC().Format(http.TimeFormat))
		answer(w, r, earlier)
	}))
	t.Cleanup(listening.Close)
	storetest.UseS3(t, listening.URL)
	return s
}

func (s *server) seen() []*http.Request {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.requests
}

func digits(w http.ResponseWriter, r *http.Request, _ []*http.Request) {
	http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader("0123456789"))
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

func bucket(ctx context.Context, t *testing.T) store.Backend {
	t.Helper()
	b, err := store.At(ctx, "s3://bucket/table")
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func readMiddle(t *testing.T) (string, error) {
	object, err := bucket(t.Context(), t).Open("a")
	if err != nil {
		return "", err
	}
	data := make([]byte, 4)
	n, err := object.ReadAt(data, 3)
	return string(data[:n]), errors.Join(err, object.Close())
}

func TestS3ReadAtIsOneRangedGet(t *testing.T) {
	s := serve(t, digits)
	if got, err := readMiddle(t); got != "3456" || err != nil {
		t.Fatalf("read %q, %v", got, err)
	}
	if seen := s.seen(); len(seen) != 1 || seen[0].URL.Path != "/bucket/table/a" || seen[0].Header.Get("Range") != "bytes=3-6" {
		t.Errorf("%d requests, the first for %s %s", len(seen), seen[0].URL, seen[0].Header.Get("Range"))
	}
}

func TestS3RefusesAnIgnoredRange(t *testing.T) {
	serve(t, func(w http.ResponseWriter, _ *http.Request, _ []*http.Request) { fmt.Fprint(w, "0123456789") })
	if got, err := readMiddle(t); err == nil || !strings.Contains(err.Error(), "ranged reads") {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestS3ReadsAgainWhenAnAnswerBreaksOff(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request, earlier []*http.Request) {
		if len(earlier) > 0 {
			digits(w, r, nil)
			return
		}
		w.Header().Set("Content-Range", "bytes 3-6/10")
		w.Header().Set("Content-Length", "4")
		w.WriteHeader(http.StatusPartialContent)
		fmt.Fprint(w, "34")
	})
	if got, err := readMiddle(t); got != "3456" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestS3Errors(t *testing.T) {
	for _, c := range []struct {
		code             string
		status, requests int
		want             string
	}{
		{"NoSuchBucket", 404, 1, "check the bucket's name"},
		{"SignatureDoesNotMatch", 403, 1, "check AWS_ACCESS_KEY_ID"},
		{"AuthorizationHeaderMalformed", 400, 1, "check AWS_REGION"},
		{"SlowDown", 503, 5, "(SlowDown)"},
	} {
		t.Run(c.code, func(t *testing.T) {
			const token = "the-session-token"
			keys := []string{storetest.AccessKey, storetest.SecretKey, token}
			s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ []*http.Request) {
				refuse(w, c.status, c.code, strings.Join(keys, " "))
			})
			t.Setenv("AWS_SESSION_TOKEN", token)
			_, err := bucket(t.Context(), t).Get("a")
			text := fmt.Sprint(err)
			leaks := slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(text, key) })
			if !strings.Contains(text, c.want) || leaks || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v; want %q, no keys and no missing file", err, c.want)
			}
			if len(s.seen()) != c.requests {
				t.Errorf("%d requests, want %d", len(s.seen()), c.requests)
			}
		})
	}
}

func TestS3ServerThatHangsUp(t *testing.T) {
	serve(t, func(http.ResponseWriter, *http.Request, []*http.Request) { panic(http.ErrAbortHandler) })
	if _, err := bucket(t.Context(), t).List(""); !strings.Contains(fmt.Sprint(err), "check AWS_ENDPOINT_URL") {
		t.Errorf("got %v", err)
	}
}

// A put can fail its condition because another writer was first, or because its own first try
// arrived and the answer was lost.
func TestS3PutThatFindsAnObject(t *testing.T) {
	for _, own := range []bool{true, false} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request, earlier []*http.Request) {
			switch {
			case len(earlier) == 0:
				w.WriteHeader(http.StatusNotFound)
			case r.Header.Get("If-None-Match") == "*":
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed", "")
			case own:
				const tag = "X-Amz-Meta-Wabench-Upload"
				w.Header().Set(tag, earlier[1].Header.Get(tag))
			}
		})
		spools := t.TempDir()
		t.Setenv("TMPDIR", spools)
		err := store.New(bucket(t.Context(), t)).Put("a", []byte("data"), 0, &ledger.Task{}, &ledger.Work{})
		if own && err != nil || !own && !errors.Is(err, fs.ErrExist) {
			t.Errorf("own object %t: %v", own, err)
		}
		if slices.ContainsFunc(s.seen(), func(r *http.Request) bool { return r.Method == http.MethodDelete }) {
			t.Errorf("own object %t: it was deleted", own)
		}
		if left, _ := os.ReadDir(spools); len(left) > 0 {
			t.Errorf("own object %t: left %v", own, left)
		}
	}
}

func TestS3OnlyRemovesAfterItsContextEnds(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ []*http.Request) { w.WriteHeader(http.StatusNoContent) })
	ctx, cancel := context.WithCancel(t.Context())
	b := bucket(ctx, t)
	cancel()
	_, getErr := b.Get("a")
	_, listErr := b.List("")
	for i, err := range []error{getErr, listErr, b.Replace("a", nil), storetest.Create(b, "a", nil)} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("request %d: %v", i, err)
		}
	}
	if err := b.Remove("a"); err != nil || len(s.seen()) != 1 {
		t.Errorf("Remove: %v, after %d requests", err, len(s.seen()))
	}
}

func TestS3Settings(t *testing.T) {
	const profiles = "[default]\naws_access_key_id=USUAL\naws_secret_access_key=HUSH\n[lab]\naws_access_key_id=LAB\naws_secret_access_key=HUSH\n"
	const keys = `echo '{"Version": 1, "AccessKeyId": "RUN", "SecretAccessKey": "HUSH"}'`
	process := func(name, script string) string {
		path := filepath.Join(t.TempDir(), name)
		noError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700))
		return path
	}
	for _, c := range []struct {
		name, file      string
		set             []string
		signed, problem string
	}{
		{name: "keys before the file", file: profiles, set: []string{"AWS_ACCESS_KEY_ID=OWN", "AWS_SECRET_ACCESS_KEY=HUSH"}, signed: "OWN/"},
		{name: "default profile", file: profiles, signed: "USUAL/"},
		{name: "named profile", file: profiles, set: []string{"AWS_PROFILE=lab"}, signed: "LAB/"},
		{name: "default region", file: profiles, set: []string{"AWS_REGION=", "AWS_DEFAULT_REGION=eu-west-3"}, signed: "/eu-west-3/"},
		{name: "anonymous"},
		{name: "unknown profile", file: profiles, set: []string{"AWS_PROFILE=other"}, problem: `profile "other"`},
		{name: "damaged file", file: "[default]\nHUSH\n", problem: "credentials has a line that is neither"},
		{name: "a process without arguments", file: "[default]\ncredential_process = " + process("keys", keys), signed: "RUN/"},
		{name: "a process with a quoted path", file: "[default]\ncredential_process = \"" + process("my keys", keys) + `" --for "the lab"`, signed: "RUN/"},
		{name: "a process that fails", file: "[default]\ncredential_process = " + process("fails", "echo HUSH; echo vault is sealed >&2; exit 7"),
			problem: "exit status 7: vault is sealed"},
		{name: "a process that prints no JSON", file: "[default]\ncredential_process = " + process("text", "echo HUSH"), problem: "did not print JSON"},
		{name: "half a pair in the file", file: "[default]\naws_secret_access_key=HUSH\n", problem: "must both be set"},
		{name: "a role", file: "[default]\nrole_arn=arn:aws:iam::1:role/r\n", problem: "role_arn is not assumed"},
		{name: "SSO without a login", file: "[default]\nsso_role_name=r\nsso_account_id=1\nsso_start_url=none\n", set: []string{"HOME=" + t.TempDir()},
			problem: "aws sso login"},
		{name: "a profile of settings only", file: "[default]\nregion=eu-west-1\n"},
		{name: "half a pair", set: []string{"AWS_SECRET_ACCESS_KEY=HUSH"}, problem: "set both"},
		{name: "endpoint without a scheme", set: []string{"AWS_ENDPOINT_URL_S3=127.0.0.1:9000"}, problem: "AWS_ENDPOINT_URL_S3 must be"},
		{name: "endpoint with keys", set: []string{"AWS_ENDPOINT_URL=http://me:HUSH@127.0.0.1"}, problem: "AWS_ENDPOINT_URL must be"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := serve(t, digits)
			if c.file != "" {
				name := filepath.Join(t.TempDir(), "credentials")
				if err := os.WriteFile(name, []byte(c.file), 0o600); err != nil {
					t.Fatal(err)
				}
				t.Setenv("AWS_SHARED_CREDENTIALS_FILE", name)
			}
			for _, setting := range append([]string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}, c.set...) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			if c.problem != "" {
				_, err := store.At(t.Context(), "s3://bucket")
				if text := fmt.Sprint(err); !strings.Contains(text, c.problem) || strings.Contains(text, "HUSH") {
					t.Errorf("got %v; want %q and no secret", err, c.problem)
				}
				return
			}
			if _, err := readMiddle(t); err != nil {
				t.Fatal(err)
			}
			if got := s.seen()[0].Header.Get("Authorization"); !strings.Contains(got, c.signed) || c.signed == "" && got != "" {
				t.Errorf("signed %q, want %q", got, c.signed)
			}
		})
	}
}
