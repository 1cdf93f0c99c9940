package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// s3Credentials takes keys from the environment, then from the shared files, and is otherwise
// anonymous. It leaves out instance metadata, so that nothing is ever sent to an address that
// the user did not configure.
func s3Credentials() (*credentials.Credentials, error) {
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	if (id == "") != (secret == "") {
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	if id != "" {
		return credentials.NewStaticV4(id, secret, os.Getenv("AWS_SESSION_TOKEN")), nil
	}
	name := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	shared, err := profileCredentials(name)
	switch {
	case errors.Is(err, errNoKeys) && os.Getenv("AWS_PROFILE") == "":
		return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
	case err != nil:
		return nil, fmt.Errorf("no credentials for the AWS profile %q: %w", name, err)
	}
	return shared, nil
}

var errNoKeys = errors.New("the shared files give it no keys, SSO or credential_process; check AWS_PROFILE, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")

func profileCredentials(name string) (*credentials.Credentials, error) {
	profile, err := readProfile(name)
	if err != nil {
		return nil, err
	}
	var shared *credentials.Credentials
	switch {
	case profile["aws_access_key_id"]+profile["aws_secret_access_key"]+profile["sso_role_name"]+profile["sso_session"] != "":
		shared = credentials.NewFileAWSCredentials("", name)
	case profile["credential_process"] != "":
		shared = credentials.New(&credentialProcess{command: profile["credential_process"]})
	case profile["role_arn"] != "":
		return nil, errors.New(`its role_arn is not assumed; export the role's keys with eval "$(aws configure export-credentials --format env)"`)
	default:
		return nil, errNoKeys
	}
	_, err = shared.GetWithContext(nil)
	return shared, err
}

// readProfile gives a profile's settings in the config file, under those in the credentials file.
func readProfile(name string) (map[string]string, error) {
	home, _ := os.UserHomeDir() // without one, there are no files at the usual places
	profile := map[string]string{}
	for _, file := range [][2]string{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := cmp.Or(os.Getenv(file[0]), filepath.Join(home, ".aws", file[1]))
		parsed, err := ini.LoadSources(ini.LoadOptions{Loose: true, IgnoreInlineComment: true, PreserveSurroundedQuote: true}, path)
		if errors.As(err, new(*os.PathError)) {
			return nil, err
		} else if err != nil {
			// The parser's own error quotes the line that it stopped at, which may be a key.
			return nil, fmt.Errorf("%s has a line that is neither a [section] nor name = value", path)
		}
		maps.Copy(profile, parsed.Section(name).KeysHash())
		maps.Copy(profile, parsed.Section("profile "+name).KeysHash())
	}
	return profile, nil
}

// credentialProcess runs a profile's command through the shell, as the AWS SDK does. The S3 client's
// own provider refuses a command without arguments, and knows no quotes.
type credentialProcess struct {
	command string
	// expires is zero for keys that last.
	expires time.Time
}

func (p *credentialProcess) IsExpired() bool {
	return !p.expires.IsZero() && time.Until(p.expires) < time.Minute
}

func (p *credentialProcess) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return p.Retrieve()
}

func (p *credentialProcess) Retrieve() (credentials.Value, error) {
	shell := []string{"sh", "-c"}
	if runtime.GOOS == "windows" {
		shell = []string{"cmd.exe", "/C"}
	}
	out, err := exec.Command(shell[0], shell[1], p.command).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("%w: %.300s", err, strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	if err != nil {
		return credentials.Value{}, fmt.Errorf("its credential_process failed: %w", err)
	}
	var keys struct {
		AccessKeyID, SecretAccessKey, SessionToken string
		Expiration                                 time.Time
	}
	// What it printed stays out of the error, since it may be a key.
	if json.Unmarshal(out, &keys) != nil || keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		return credentials.Value{}, errors.New("its credential_process did not print JSON with AccessKeyId and SecretAccessKey")
	}
	p.expires = keys.Expiration
	return credentials.Value{
		AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
		Expiration: keys.Expiration, SignerType: credentials.SignatureV4,
	}, nil
}
