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
	// python is the folder of the Python packages, once they are there.
	python, ivySettings string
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

// ivy runs the one among Spark's packages, and has it put some jars into a folder.
func (in installer) ivy(folder string, args ...string) error {
	cache := filepath.Join(folder, "ivy")
	args = append([]string{
		"-cp", filepath.Join(in.python, "pyspark", "jars", "*"), "org.apache.ivy.Main", "-warn", "-cache", cache,
		"-retrieve", filepath.Join(folder, "[artifact]-[revision].jar"),
	}, args...)
	if in.ivySettings != "" {
		args = append(args, "-settings", in.ivySettings)
	}
	return errors.Join(in.run(javaProgram(), args...), os.RemoveAll(cache))
}

// jars returns the paths of Maven artifacts. Spark's own spark.jars.packages would add all that an
// artifact's POM names, which for Paimon is another Spark and another Scala.
func (in installer) jars(artifacts []string) (paths []string, _ error) {
	for _, coordinates := range artifacts {
		parts := strings.Split(coordinates, ":")
		name := parts[1] + "-" + parts[2]
		folder, err := in.once(name, func(draft string) error {
			if err := in.ivy(draft, "-notransitive", "-confs", "master", "-dependency", parts[0], parts[1], parts[2]); err != nil {
				return err
			}
			_, err := os.Stat(filepath.Join(draft, name+".jar"))
			return err
		})
		if err != nil {
			return nil, err
		}
		paths = append(paths, filepath.Join(folder, name+".jar"))
	}
	return paths, nil
}

// flink returns a folder with the jars of a release.
func (in installer) flink(version string) (string, error) {
	return in.once("flink-"+version, func(draft string) error {
		module := `<ivy-module version="2.0"><info organisation="wabench" module="flink"/><dependencies defaultconf="default->master,runtime">`
		for _, name := range flinkModules {
			module += fmt.Sprintf(`<dependency org="org.apache.flink" name=%q rev=%q/>`, name, version)
		}
		path := filepath.Join(draft, "ivy.xml")
		if err := os.WriteFile(path, []byte(module+"</dependencies></ivy-module>\n"), 0o666); err != nil {
			return err
		}
		return in.ivy(draft, "-ivy", path)
	})
}

// installed says where an engine's parts are.
type installed struct {
	// packages and flink are folders.
	packages, flink     string
	sparkJars, javaJars []string
}

func (e *Engine) install(ctx context.Context, python, tag string, o Options) (have installed, err error) {
	in := installer{ctx: ctx, say: o.Say, ivySettings: o.Conf["spark.jars.ivySettings"]}
	if in.cache, err = cacheFolder(); err != nil {
		return have, err
	}
	if have.packages, err = in.packages(python, tag, e.python); err != nil {
		return have, err
	}
	in.python = have.packages
	var forS3 []string
	if e.IsSpark() && o.onS3() {
		forS3 = s3Jars
	}
	if have.sparkJars, err = in.jars(slices.Concat(e.jars, forS3)); err != nil || e.java == nil {
		return have, err
	}
	if have.javaJars, err = in.jars(slices.Concat(e.java.jars, forS3)); err != nil || !e.IsFlink() {
		return have, err
	}
	have.flink, err = in.flink(e.java.flink)
	return have, err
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
