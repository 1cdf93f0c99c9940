package engines

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/storage/store"
)

// Options say where an engine runs.
type Options struct {
	// Warehouse is the URI that tables are made under.
	Warehouse string
	// Master is Spark's. If it is empty, Spark runs on this machine.
	Master string
	// Slots is how many tasks Spark runs at once on this machine; zero is one for each core.
	Slots int
	// Flink is the host and port of a cluster's REST endpoint. If it is empty, a mini-cluster runs on
	// this machine. Writers is the parallelism of a job.
	Flink   string
	Writers int
	// Conf holds settings that override wabench's own. Their names start with "spark.", or with "flink.",
	// which is then taken off.
	Conf map[string]string
	// Say is told about downloads.
	Say func(string)
}

// OnCluster reports whether tasks run in other processes, which must see the warehouse too.
func (o Options) OnCluster() bool { return o.Master != "" && !strings.HasPrefix(o.Master, "local") }

// onLoopback says that no other machine has to reach the driver.
func (o Options) onLoopback() bool {
	master, err := url.Parse(o.Master)
	return !o.OnCluster() || err == nil && (master.Hostname() == "localhost" || net.ParseIP(master.Hostname()).IsLoopback())
}

func (o Options) onS3() bool { return strings.HasPrefix(o.Warehouse, "s3://") }

// lists are the settings to which the user's value is added, each with its separator.
var lists = map[string]string{"spark.jars": ",", "spark.sql.extensions": ",", "spark.driver.extraJavaOptions": " ", "spark.driver.extraClassPath": string(os.PathListSeparator)}

func (e *Engine) sparkSettings(o Options, s3 store.S3Settings, jars []string, scratch string) map[string]string {
	if !e.IsSpark() {
		return map[string]string{}
	}
	settings := e.settings(o)
	maps.Copy(settings, map[string]string{
		"spark.master":        cmp.Or(o.Master, fmt.Sprintf("local[%d]", cmp.Or(o.Slots, runtime.GOMAXPROCS(0)))),
		"spark.driver.memory": "4g", "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false",
		"spark.driver.extraClassPath": strings.Join(jars, string(os.PathListSeparator)),
		"spark.sql.session.timeZone":  "UTC", "spark.sql.catalogImplementation": "in-memory",
	})
	if o.OnCluster() {
		settings["spark.jars"] = strings.Join(jars, ",")
	} else {
		settings["spark.local.dir"] = scratch
	}
	if o.onLoopback() {
		settings["spark.driver.bindAddress"], settings["spark.driver.host"] = "127.0.0.1", "127.0.0.1"
	}
	if o.onS3() {
		const s3a = "spark.hadoop.fs.s3a."
		settings["spark.hadoop.fs.s3.impl"] = "org.apache.hadoop.fs.s3a.S3AFileSystem"
		settings["spark.hadoop.fs.AbstractFileSystem.s3.impl"] = "org.apache.hadoop.fs.s3a.S3A"
		settings[s3a+"endpoint.region"] = s3.Region
		// Spark hands the keys in its environment to the executors. Naming the provider keeps
		// Hadoop from asking instance metadata for others.
		provider := "Anonymous"
		if s3.SessionToken != "" {
			provider = "Temporary"
		} else if s3.KeyID != "" {
			provider = "Simple"
		}
		settings[s3a+"aws.credentials.provider"] = "org.apache.hadoop.fs.s3a." + provider + "AWSCredentialsProvider"
		if s3.Endpoint != "" {
			settings[s3a+"endpoint"], settings[s3a+"path.style.access"] = s3.Endpoint, "true"
		}
	}
	for name, value := range o.Conf {
		if own := settings[name]; own != "" && lists[name] != "" {
			value = own + lists[name] + value
		}
		settings[name] = value
	}
	return settings
}

// environment makes the child use the pinned packages, whatever else the machine has.
func environment(o Options, s3 store.S3Settings, packages, scratch string) []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "PYSPARK_") || strings.HasPrefix(pair, "SPARK_REMOTE=") || strings.HasPrefix(pair, "SPARK_CONNECT_MODE")
	})
	env = append(env, "PYTHONPATH="+packages, "PYTHONDONTWRITEBYTECODE=1", "SPARK_HOME="+filepath.Join(packages, "pyspark"),
		"TMPDIR="+scratch, "AWS_EC2_METADATA_DISABLED=true")
	if o.onLoopback() {
		env = append(env, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1")
	}
	if !o.onS3() {
		return env
	}
	env = append(env, "AWS_REGION="+s3.Region, "AWS_DEFAULT_REGION="+s3.Region)
	if s3.KeyID == "" {
		env = append(env, "AWS_SKIP_SIGNATURE=true")
	} else if env = append(env, "AWS_ACCESS_KEY_ID="+s3.KeyID, "AWS_SECRET_ACCESS_KEY="+s3.Secret); s3.SessionToken != "" {
		env = append(env, "AWS_SESSION_TOKEN="+s3.SessionToken)
	}
	if s3.Endpoint != "" {
		env = append(env, "AWS_ENDPOINT_URL="+s3.Endpoint, fmt.Sprint("AWS_ALLOW_HTTP=", strings.HasPrefix(s3.Endpoint, "http:")))
	}
	return env
}
