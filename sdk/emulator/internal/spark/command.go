package spark

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dpflow/dpflow/sdk/emulator/internal/workload"
)

// hdfs stands in for a cluster's own file system, where a path with no scheme
// leads. Such a path must not reach this machine's real folders.
const hdfs = "gs://dataproc-hdfs"

// job is one execution of a workload.
type job struct {
	*Runner
	workload.Spec
	// scratch holds the driver's working folder and Spark's configuration and
	// shuffle files. events is the folder of the event log.
	scratch, events string
}

func (j job) dir(name string) string { return filepath.Join(j.scratch, name) }

func (j job) tables() string { return filepath.Join(j.State, "tables") }

// command lays out the job's files, and returns what runs it.
func (j job) command() (*exec.Cmd, error) {
	for _, dir := range []string{j.dir("work"), j.dir("conf"), j.dir("tmp"), j.events, j.tables()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	properties, err := j.properties()
	if err != nil {
		return nil, err
	}
	program, args, err := j.arguments()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(j.dir("conf"), "sitecustomize.py"), pythonStartup, 0o600),
		writeProperties(filepath.Join(j.dir("conf"), "spark-defaults.conf"), properties),
		writeProperties(filepath.Join(j.dir("conf"), "log4j2.properties"), j.logging())); err != nil {
		return nil, err
	}
	command := exec.Command(j.script(program), args...)
	command.Dir, command.Env = j.dir("work"), j.environment()
	return command, nil
}

func (j job) arguments() (program string, args []string, err error) {
	main := "spark-internal" // what spark-submit takes for a class with no main jar
	switch {
	case j.Main != "":
		if main, err = j.fetch(j.Main); err != nil {
			return "", nil, err
		}
	case j.Kind == "spark_sql" && len(j.Queries) > 0:
		main = j.dir("queries.sql")
		// The semicolon has its own line, in case a query ends with a comment.
		err = os.WriteFile(main, []byte(strings.Join(j.Queries, "\n;\n")), 0o600)
	case j.Class == "":
		return "", nil, errors.New("the job has no main file, class or query")
	default:
		args = []string{"--class", j.Class}
	}
	if j.Kind != "spark_sql" {
		return "spark-submit", slices.Concat(args, []string{main}, j.Args), nil
	}
	for _, name := range slices.Sorted(maps.Keys(j.Variables)) {
		args = append(args, "--hivevar", name+"="+j.Variables[name])
	}
	return "spark-sql", append(args, "-f", main), err
}

func (j job) properties() (map[string]string, error) {
	properties := j.size.scale(j.Properties)
	prepend := func(key, separator, value string) {
		properties[key] = strings.TrimSuffix(value+separator+properties[key], separator)
	}
	for key, uris := range map[string][]string{"spark.submit.pyFiles": j.PyFiles, "spark.jars": j.Jars, "spark.files": j.Files, "spark.archives": j.Archives} {
		for _, uri := range slices.Backward(uris) {
			staged, err := j.stage(uri, key == "spark.archives")
			if err != nil {
				return nil, err
			}
			prepend(key, ",", staged)
		}
	}
	shim, err := j.shim()
	if err != nil {
		return nil, err
	}
	prepend("spark.driver.extraClassPath", string(os.PathListSeparator), shim)
	prepend("spark.driver.defaultJavaOptions", " ", "-Duser.timezone=UTC -Dfile.encoding=UTF-8")

	if len(jars(j.Home, "spark-hive_*")) > 0 {
		properties["spark.sql.catalogImplementation"] = cmp.Or(properties["spark.sql.catalogImplementation"], "hive")
	}
	properties["spark.sql.warehouse.dir"] = cmp.Or(properties["spark.sql.warehouse.dir"], hdfs+"/user/hive/warehouse")
	maps.Copy(properties, map[string]string{
		"spark.submit.deployMode":                            "client",
		"spark.ui.enabled":                                   "false",
		"spark.ui.showConsoleProgress":                       "false",
		"spark.eventLog.enabled":                             "true",
		"spark.eventLog.dir":                                 fileURI(j.events),
		"spark.hadoop.fs.gs.impl":                            "dpflow.DataFolder",
		"spark.hadoop.fs.hdfs.impl":                          "dpflow.DataFolder",
		"spark.hadoop.fs.AbstractFileSystem.gs.impl":         "dpflow.DataFolderContext",
		"spark.hadoop.fs.AbstractFileSystem.hdfs.impl":       "dpflow.DataFolderContext",
		"spark.hadoop.fs.defaultFS":                          hdfs,
		"spark.hadoop.hive.exec.scratchdir":                  hdfs + "/tmp/hive",
		"spark.hadoop.javax.jdo.option.ConnectionURL":        "jdbc:derby:catalog;create=true",
		"spark.hadoop.javax.jdo.option.ConnectionDriverName": "dpflow.Catalog",
	})
	return properties, nil
}

// logging keeps Spark to its warnings, less those that every run would give.
func (j job) logging() map[string]string {
	levels := map[string]string{
		"org.apache.hadoop.util.NativeCodeLoader":        "ERROR",
		"org.apache.hadoop.hive.conf.HiveConf":           "ERROR",
		"org.apache.hadoop.hive.metastore.ObjectStore":   "ERROR",
		"org.apache.hadoop.hive.metastore.HiveMetaStore": "ERROR",
		"org.apache.hadoop.hive.ql.session":              "ERROR",
	}
	maps.Copy(levels, j.LogLevels)
	config := map[string]string{
		"rootLogger.level":                  cmp.Or(levels["root"], "WARN"),
		"rootLogger.appenderRef.stderr.ref": "console",
		"appender.console.type":             "Console",
		"appender.console.name":             "console",
		"appender.console.target":           "SYSTEM_ERR",
		"appender.console.layout.type":      "PatternLayout",
		"appender.console.layout.pattern":   "%d{yy/MM/dd HH:mm:ss} %p %c{1}: %m%n%ex",
	}
	delete(levels, "root")
	for i, name := range slices.Sorted(maps.Keys(levels)) {
		config[fmt.Sprintf("logger.l%d.name", i)], config[fmt.Sprintf("logger.l%d.level", i)] = name, levels[name]
	}
	return config
}

// environment is the user's, the job's and then ours; the last of a name wins.
func (j job) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// These would point Spark at a cluster of the user's, or at a notebook.
		return slices.Contains([]string{"HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_REMOTE", "MASTER", "PYSPARK_DRIVER_PYTHON", "PYSPARK_DRIVER_PYTHON_OPTS"}, name)
	})
	env = append(env, "TZ=UTC", "PYTHONUNBUFFERED=1", "PYTHONUTF8=1")
	if runtime.GOOS == "linux" {
		env = append(env, "LC_ALL=C.UTF-8")
	}
	for key, value := range j.Properties {
		// Spark sets these for Python's workers, but a JVM's tasks run in the driver.
		if name, ok := strings.CutPrefix(key, "spark.executorEnv."); ok && j.Kind == "spark" {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range j.Env {
		// The cluster's Java is not here.
		if name != "JAVA_HOME" {
			env = append(env, name+"="+value)
		}
	}
	return append(env,
		"PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(j.java),
		"SPARK_HOME="+j.Home, "SPARK_CONF_DIR="+j.dir("conf"), "SPARK_LOCAL_DIRS="+j.dir("tmp"),
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost", "SPARK_LAUNCHER_OPTS="+quickJVM,
		"PYSPARK_PYTHON="+j.python, "STORAGE_EMULATOR_HOST="+j.StorageEndpoint,
		"PYTHONPATH="+strings.Join(append([]string{j.dir("conf")}, filepath.SplitList(os.Getenv("PYTHONPATH"))...), string(os.PathListSeparator)),
		"DPFLOW_LOCAL_DRIVER=1", "DPFLOW_LOCAL_DATA="+j.Data, "DPFLOW_LOCAL_TABLES="+j.tables())
}

// writeProperties writes a file that Java's Properties reads back exactly.
func writeProperties(file string, properties map[string]string) error {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\f", `\f`, " ", `\ `, "=", `\=`, ":", `\:`, "#", `\#`, "!", `\!`)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		text.WriteString(escape.Replace(key) + "=" + escape.Replace(properties[key]) + "\n")
	}
	return os.WriteFile(file, []byte(text.String()), 0o600)
}
