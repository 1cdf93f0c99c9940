package engines

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/storage/scratch"
)

// cacheFolder is where engines are installed.
func cacheFolder() (string, error) {
	if folder := os.Getenv("WABENCH_CACHE"); folder != "" {
		return filepath.Abs(folder)
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder for the engines in WABENCH_CACHE", err)
	}
	return filepath.Join(folder, "wabench"), nil
}

// installer puts things into the cache folder.
type installer struct {
	ctx   context.Context
	cache string
	say   func(string)
}

// once returns a folder of the cache, which fill makes if it is not there yet. It appears whole or
// not at all, so an install that was interrupted, or that runs beside another, does no harm.
func (in installer) once(name string, fill func(draft string) error) (string, error) {
	folder := filepath.Join(in.cache, name)
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	if err := os.MkdirAll(in.cache, 0o777); err != nil {
		return "", err
	}
	draft, err := scratch.NewFolder(in.cache)
	if err != nil {
		return "", err
	}
	defer func() { _ = draft.Remove() }() // or the next install does
	in.say("Installing " + folder)
	if err := fill(draft.Path); err != nil {
		return "", cmp.Or(in.ctx.Err(), fmt.Errorf("could not install %s: %w", name, err))
	}
	if err := os.Rename(draft.Path, folder); err != nil {
		if _, missing := os.Stat(folder); missing != nil {
			return "", err
		}
	}
	return folder, nil
}

var progressLine = regexp.MustCompile(`^(Collecting|Building wheels|Installing collected)`)

// run shows a program's steps, and ends its error with what it said last.
func (in installer) run(program string, args ...string) error {
	// A program that is stopped leaves its downloads behind.
	temporary, err := scratch.NewFolder("")
	if err != nil {
		return err
	}
	defer func() { _ = temporary.Remove() }() // or the next run does
	var output bytes.Buffer
	cmd := command(in.ctx, program, args...)
	cmd.Env = append(os.Environ(), "TMPDIR="+temporary.Path)
	cmd.Stdout = io.MultiWriter(&output, &lines{each: func(line string) {
		if progressLine.MatchString(line) {
			in.say("  " + line)
		}
	}})
	cmd.Stderr = cmd.Stdout
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%w\n%s", err, lastLines(output.String()))
	}
	return nil
}

// packages returns a folder with some Python packages.
func (in installer) packages(python, tag string, pinned []string) (string, error) {
	sum := sha256.Sum256([]byte(strings.Join(pinned, " ") + tag))
	return in.once(fmt.Sprintf("%s-%x", strings.Replace(pinned[0], "==", "-", 1), sum[:4]), func(draft string) error {
		return in.run(python, append([]string{"-m", "pip", "install", "--no-deps", "--no-input", "--disable-pip-version-check", "--target", draft}, pinned...)...)
	})
}

// jar returns the path of a Maven artifact, which the Ivy among Spark's packages fetches. Spark's
// own spark.jars.packages would add all that the artifact's POM names, which for Paimon is another
// Spark and another Scala.
func (in installer) jar(packages, coordinates, ivySettings string) (string, error) {
	parts := strings.Split(coordinates, ":")
	name := parts[1] + "-" + parts[2]
	folder, err := in.once(name, func(draft string) error {
		ivyCache := filepath.Join(draft, "ivy")
		args := []string{
			"-cp", filepath.Join(packages, "pyspark", "jars", "*"), "org.apache.ivy.Main", "-warn", "-cache", ivyCache,
			"-notransitive", "-confs", "master", "-retrieve", filepath.Join(draft, "[artifact]-[revision].jar"), "-dependency", parts[0], parts[1], parts[2],
		}
		if ivySettings != "" {
			args = append(args, "-settings", ivySettings)
		}
		if err := in.run(javaProgram(), args...); err != nil {
			return err
		}
		_, err := os.Stat(filepath.Join(draft, name+".jar"))
		return errors.Join(err, os.RemoveAll(ivyCache))
	})
	return filepath.Join(folder, name+".jar"), err
}

// install returns the folder with the engine's Python packages, and its jars.
func (e *Engine) install(ctx context.Context, python, tag string, o Options) (packages string, jars []string, err error) {
	in := installer{ctx: ctx, say: o.Say}
	if in.cache, err = cacheFolder(); err != nil {
		return "", nil, err
	}
	if packages, err = in.packages(python, tag, e.python); err != nil {
		return "", nil, err
	}
	needed := e.jars
	if e.IsSpark() && o.onS3() {
		needed = slices.Concat(needed, s3Jars)
	}
	for _, coordinates := range needed {
		jar, err := in.jar(packages, coordinates, o.Conf["spark.jars.ivySettings"])
		if err != nil {
			return "", nil, err
		}
		jars = append(jars, jar)
	}
	return packages, jars, nil
}

// lines is a writer that passes each whole line on.
type lines struct {
	each func(string)
	open []byte
}

func (l *lines) Write(p []byte) (int, error) {
	l.open = append(l.open, p...)
	for {
		line, rest, found := bytes.Cut(l.open, []byte("\n"))
		if !found {
			return len(p), nil
		}
		l.each(string(line))
		l.open = rest
	}
}

const shownLines = 12

func lastLines(text string) string {
	all := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(all[max(len(all)-shownLines, 0):], "\n")
}
