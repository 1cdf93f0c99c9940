package engines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	needPython = "install Python 3.11 or later with pip (Debian and Ubuntu: apt install python3 python3-pip; macOS: brew install python), or name one in WABENCH_PYTHON"
	needJava   = "install a JDK 17 or 21 (Debian and Ubuntu: apt install openjdk-17-jdk-headless; macOS: brew install openjdk@17), or name one in JAVA_HOME"
)

// Check finds out whether the programs that an engine needs are there. Its error says what to install.
func (e *Engine) Check(ctx context.Context) error {
	_, _, err := findPython(ctx)
	if e.NeedsJava() {
		err = errors.Join(err, checkJava(ctx))
	}
	return err
}

// findPython also returns a tag that differs where compiled packages would.
func findPython(ctx context.Context) (program, tag string, err error) {
	const probe = `import sys, sysconfig, importlib.util
print(sys.version_info >= (3, 11), importlib.util.find_spec("pip") is not None, "%d.%d" % sys.version_info[:2], sysconfig.get_platform())`
	candidates := []string{"python3", "python"}
	if chosen := os.Getenv("WABENCH_PYTHON"); chosen != "" {
		candidates = []string{chosen}
	}
	problem := candidates[0] + " was not found"
	for _, name := range candidates {
		out, err := command(ctx, name, "-c", probe).Output()
		switch facts := strings.Fields(string(out)); {
		case err != nil || len(facts) != 4:
		case facts[0] != "True":
			problem = name + " is version " + facts[2]
		case facts[1] != "True":
			problem = name + " has no pip"
		default:
			return name, facts[2] + "-" + facts[3], nil
		}
	}
	return "", "", cmp.Or(ctx.Err(), fmt.Errorf("the real engines need Python, and %s: %s", problem, needPython))
}

var javaVersion = regexp.MustCompile(`java\.base@(?:1\.)?(\d+)`)

// javaProgram looks where Spark does.
func javaProgram() string {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		return filepath.Join(home, "bin", "java")
	}
	return "java"
}

func checkJava(ctx context.Context) error {
	java := javaProgram()
	var problem string
	modules, err := command(ctx, java, "--list-modules").Output()
	switch version := javaVersion.FindSubmatch(modules); {
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist):
		problem = "was not found"
	case version == nil:
		problem = "is too old, or does not start"
	case string(version[1]) != "17" && string(version[1]) != "21":
		problem = "is version " + string(version[1])
	case !strings.Contains(string(modules), "jdk.compiler@"):
		problem = "has no compiler"
	default:
		return nil
	}
	return fmt.Errorf("the engines on the JVM need Java, and %s %s: %s", java, problem, needJava)
}
