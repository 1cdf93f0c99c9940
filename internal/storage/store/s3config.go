package store

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// s3Attempts bounds the tries of a request. The client waits up to a second between them.
const s3Attempts = 5

// S3Settings is what another program needs to reach the same S3 as the same user.
type S3Settings struct {
	// Endpoint is empty for Amazon's own, and KeyID for anonymous requests.
	Endpoint, Region            string
	KeyID, Secret, SessionToken string
}

// S3FromEnvironment resolves the settings as a backend does. It sends no request.
func S3FromEnvironment() (S3Settings, error) {
	_, creds, err := s3Client()
	if err != nil {
		return S3Settings{}, err
	}
	value, err := creds.GetWithContext(nil)
	return S3Settings{
		Endpoint: cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")),
		Region:   cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1"),
		KeyID:    value.AccessKeyID, Secret: value.SecretAccessKey, SessionToken: value.SessionToken,
	}, err
}

// s3Client builds a client from the AWS environment variables.
func s3Client() (*minio.Core, *credentials.Credentials, error) {
	creds, err := s3Credentials()
	if err != nil {
		return nil, nil, err
	}
	host := "s3.amazonaws.com"
	options := &minio.Options{
		Creds: creds, Secure: true, MaxRetries: s3Attempts,
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	}
	for _, name := range []string{"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"} {
		value := os.Getenv(name)
		if value == "" {
			continue
		}
		u, err := url.Parse(value)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" ||
			u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
			return nil, nil, fmt.Errorf("%s must be http://host[:port] or https://host[:port], with no path or credentials", name)
		}
		host, options.Secure, options.BucketLookup = u.Host, u.Scheme == "https", minio.BucketLookupPath
		break
	}
	client, err := minio.NewCore(host, options)
	return client, creds, err
}
