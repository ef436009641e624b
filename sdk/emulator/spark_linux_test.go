package emulator_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	pb "cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"

	"github.com/dpflow/dpflow/sdk/emulator"
)

// onShell returns an emulator whose spark-submit runs the main file as a shell script.
func onShell(t *testing.T, main string) *world {
	home := t.TempDir()
	for name, content := range map[string]string{
		"jars/spark-core_2.12-3.5.0.jar": "",
		"bin/java":                       "#!/bin/sh\n",
		"bin/spark-submit":               "#!/bin/sh\nexec sh \"$@\"\n",
	} {
		equal(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700), nil)
		equal(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o700), nil)
	}
	for name, value := range map[string]string{"SPARK_HOME": home, "JAVA_HOME": home, "XDG_CACHE_HOME": home, "PYSPARK_PYTHON": "sh"} {
		t.Setenv(name, value)
	}
	w := newWorld(t, emulator.Options{Spark: must(emulator.FindSpark()), DataDir: t.TempDir()}, false)
	equal(t, w.PutObject("gs://b/x.py", []byte(main)), nil)
	return w
}

func awaitExit(t *testing.T, pid string) {
	eventually(t, "process "+pid+" ends", func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestWholeProcessTreeEnds(t *testing.T) {
	const tree = `sleep 600 & a=$!; setsid sleep 600 & b=$!; (sleep 600 & echo $!); echo $$ $a $b started; wait`
	for name, stop := range map[string]func(w *world, operation string){
		"cancel":  func(w *world, operation string) { equal(t, w.cancel(operation), nil); w.wait(operation) },
		"timeout": func(w *world, operation string) { w.Advance(4 * time.Hour); w.wait(operation) },
		"close":   func(w *world, _ string) { equal(t, w.Close(), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			w := onShell(t, tree)
			operation := w.operation(w.startBatch("tree", script)).GetName()
			var output string
			eventually(t, "the job starts", func() bool {
				output = w.output(w.batch("tree").GetRuntimeInfo().GetOutputUri())
				return strings.Contains(output, "started")
			})
			stop(w, operation)
			for _, pid := range strings.Fields(output)[:4] {
				awaitExit(t, pid)
			}
		})
	}
}

func TestWhatTheDriverIsGiven(t *testing.T) {
	w := onShell(t, `ls; cat $SPARK_CONF_DIR/spark-defaults.conf; echo "stage $STAGE"; exit 3`)
	equal(t, w.PutObject("gs://b/neighbour.py", nil), nil)
	w.wait(w.startBatch("sized", script+`runtime_config {
		properties { key: "spark.executor.instances" value: "500" }
		properties { key: "spark.sql.shuffle.partitions" value: "4000" }
		properties { key: "spark.dataproc.driverEnv.STAGE" value: "test" } }`))
	batch := w.batch("sized")
	equal(t, batch.GetStateMessage(), "the driver ended with exit status 3")
	output := w.output(batch.GetRuntimeInfo().GetOutputUri())
	contains(t, output, "x.py\n", "spark.sql.shuffle.partitions=64\n", "spark.master=local[", "stage test\n")
	equal(t, strings.Contains(output, "instances") || strings.Contains(output, "neighbour"), false)
}

func TestJobsThatCannotStart(t *testing.T) {
	w := onShell(t, "")
	equal(t, w.PutObject("gs://b/bad.zip", []byte(zipOf("../../out", "x"))), nil)
	for job, want := range map[string]string{
		`hive_job {}`:  "a hive job cannot run on a local Spark",
		`spark_job {}`: "no main file",
		`pyspark_job { main_python_file_uri: "gs://b/none.py" }`:                             "gs://b/none.py does not exist: put the file at /",
		`pyspark_job { main_python_file_uri: "gs://b/../../x.py" }`:                          "cannot be a file in the data folder",
		`pyspark_job { main_python_file_uri: "file:///x.py" }`:                               "is not in the data folder",
		`pyspark_job { main_python_file_uri: "gs://b/x.py" file_uris: "gs://b/x.py#../y" }`:  "leads outside",
		`pyspark_job { main_python_file_uri: "gs://b/x.py" archive_uris: "gs://b/bad.zip" }`: "unpacking gs://b/bad.zip",
	} {
		op := w.wait(w.inline(`placement { managed_cluster { cluster_name: "etl" } } jobs { step_id: "one" `+job+`}`, ""))
		contains(t, op.GetError().GetMessage(), want)
		equal(t, metadataOf(op).GetGraph().GetNodes()[0].GetState(), pb.WorkflowNode_FAILED)
	}
}

func zipOf(name, content string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	must(must(archive.Create(name)).Write([]byte(content)))
	return must(&data, archive.Close()).String()
}
