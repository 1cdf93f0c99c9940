package store

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
)

const (
	checkKeys   = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or AWS_PROFILE"
	checkRegion = "check AWS_REGION"
)

// s3Hints say what to do about the errors that a wrong setting causes.
var s3Hints = map[string]string{
	"NoSuchBucket":                 "check the bucket's name and AWS_ENDPOINT_URL",
	"InvalidAccessKeyId":           checkKeys,
	"SignatureDoesNotMatch":        checkKeys,
	"InvalidToken":                 checkKeys,
	"ExpiredToken":                 checkKeys,
	"AccessDenied":                 checkKeys + ", and what those keys are allowed",
	"AuthorizationHeaderMalformed": checkRegion,
	"PermanentRedirect":            checkRegion,
}

// explain turns a client's error into one that says what to check. It keeps only the text, less
// any keys, since a server's answer can quote the request.
func (s *s3) explain(err error) error {
	if err == nil {
		return nil
	}
	var response minio.ErrorResponse
	var transport *url.Error
	answered := errors.As(err, &response)
	text, hint := err.Error(), s3Hints[response.Code]
	switch {
	case s.ctx.Err() != nil && errors.Is(err, s.ctx.Err()):
		return s.ctx.Err()
	case response.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case response.StatusCode == http.StatusPreconditionFailed:
		return fs.ErrExist
	case answered:
		text = fmt.Sprintf("%s (%s)", strings.TrimSuffix(response.Error(), "."), response.Code)
	case errors.As(err, &transport):
		text, hint = transport.Err.Error(), "check AWS_ENDPOINT_URL and the network"
	}
	keys, _ := s.credentials.GetWithContext(nil) // keys that cannot be had were not sent
	for _, key := range []string{keys.SessionToken, keys.SecretAccessKey, keys.AccessKeyID} {
		if key != "" {
			text = strings.ReplaceAll(text, key, hidden)
		}
	}
	if keys.AccessKeyID == "" && response.StatusCode == http.StatusForbidden {
		hint = "no credentials were found, and an instance's role is not looked up; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
	}
	if hint != "" {
		text += "; " + hint
	}
	return fmt.Errorf("bucket %s at %s: %s", s.bucket, s.client.EndpointURL(), text)
}
