package rules

import (
	"slices"
	"strings"

	"github.com/dpflow/dpflow/internal/catalog"
	"github.com/dpflow/dpflow/model"
)

// name returns the file's own name, less the alias that may follow a #.
func (f *file) name() string {
	name, _, _ := strings.Cut(f.value, "#")
	name, _, _ = strings.Cut(name, "?")
	return catalog.ShortName(name)
}

func (f *file) endsIn(endings ...string) bool {
	name := f.name()
	// A pattern may match anything, and an empty URI is a finding of its own.
	return strings.HasSuffix(name, "*") || f.value == "" || slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func (f *file) requireEnding(what string, endings ...string) {
	if !f.endsIn(endings...) {
		f.field().report("%q cannot be %s", f.name(), what).advise("Dataproc takes only a name that ends in %s.", alternatives(endings))
	}
}

var fileType = Rule{
	ID: "file-type", Severity: model.Error, Source: apiReference + "PySparkJob, SparkRJob, SparkJob",
	Why:   "A file's ending says how it is used. A PySpark job's main file ends in .py and a SparkR job's in .R; archives are .jar, .tar, .tar.gz, .tgz or .zip.",
	frame: inJob,
	example: `
-archives = ["gs://acme-lake/venv.rar#env"]
+archives = ["gs://acme-lake/venv.tar.gz#env"]`,
	file: func(f *file) {
		switch {
		case f.role == mainFile && f.job.Kind == "pyspark":
			f.requireEnding("the main file of a PySpark job", ".py")
		case f.role == mainFile && f.job.Kind == "spark_r":
			f.requireEnding("the main file of a SparkR job", ".R", ".r")
		case f.role == archiveFile:
			f.requireEnding("an archive", ".jar", ".tar", ".tar.gz", ".tgz", ".zip")
		}
	},
}

var fileURI = Rule{
	ID: "file-uri", Severity: model.Error, Source: apiReference + "the HCFS URIs of jobs and batches",
	Why:   "A file in Cloud Storage is written gs://BUCKET/PATH. With another scheme, a missing slash or the address of its page in the console, the job cannot fetch it.",
	frame: inJob,
	example: `
-files = ["gcs://acme-lake/settings.json"]
+files = ["gs://acme-lake/settings.json"]`,
	file: func(f *file) {
		if isObjectURI(f.value) {
			return
		}
		if strings.TrimSpace(f.value) == "" {
			f.field().report("the URI of a file is empty").advise("Remove it, or write gs://BUCKET/PATH.")
			return
		}
		for _, start := range [...]string{"gs:", "GS:", "gcs:", "gs//", "https://storage.cloud.google.com/", "https://console.cloud.google.com/storage/browser/_details/"} {
			rest, ok := strings.CutPrefix(strings.TrimSpace(f.value), start)
			if !ok {
				continue
			}
			found := f.field().report("%q is not the URI of a file in Cloud Storage", f.value).advise("The job could not fetch it. Write gs://BUCKET/PATH.")
			if meant := "gs://" + strings.TrimLeft(rest, "/"); isObjectURI(meant) {
				found.offer(meant)
			}
		}
	},
}

var fileDoubtful = Rule{
	ID: "file-doubtful", Severity: model.Warning, Source: apiReference + "PySparkJob, SparkJob",
	Why:   "A path with no scheme is looked for where the job runs, not on your machine. And Dataproc documents only .py, .egg and .zip as Python files; a wheel works only if it is pure Python.",
	frame: inJob,
	example: `
-py_files = ["lib/common.zip"]
+py_files = ["gs://acme-lake/lib/common.zip"]`,
	file: func(f *file) {
		// The main file may be one that the job's own files bring along.
		brought := f.role == mainFile && len(f.job.Files.Values)+len(f.job.Archives.Values) > 0
		switch {
		case f.value != "" && f.value[0] != '/' && !strings.Contains(f.value, ":") && !strings.HasPrefix(f.value, "gs//") && !brought:
			f.field().report("%q is a relative path, not a URI", f.value).
				advise("Dataproc would look for it where the job runs. Write gs://BUCKET/PATH«, or upload(...) for a file beside this one|».")
		case f.role == pythonFile && !f.endsIn(".py", ".egg", ".zip"):
			f.field().report("%q is not a .py, .egg or .zip file", f.name()).
				advise("Python may not be able to import it. Pack code as a .zip, and list anything else under «files|fileUris».")
		}
	},
}

var submitFlag = Rule{
	ID: "submit-flag-in-args", Severity: model.Warning, Source: apiReference + "SparkJob, HadoopJob, FlinkJob",
	Why:   "Arguments go to your program, not to spark-submit or hadoop. A flag such as --conf sets nothing there, or collides with what Dataproc passes.",
	frame: inJob,
	example: `
-args = ["--conf", "spark.executor.memory=4g"]
+properties = { "spark.executor.memory" = "4g" }`,
	job: func(j *job) {
		for i, arg := range j.Args.Values {
			if !strings.HasPrefix(arg, "-") {
				continue
			}
			flag, value, _ := strings.Cut(arg, "=")
			if value == "" && i+1 < len(j.Args.Values) {
				value = j.Args.Values[i+1]
			}
			switch hadoop := j.Kind == "hadoop"; {
			case hadoop && strings.HasPrefix(flag, "-D"):
				flag = "-D"
			case hadoop && flag == "-libjars":
			// A program may have a --conf of its own, for a file of settings.
			case !hadoop && flag == "--conf" && strings.Contains(value, "="):
			case j.Spark() && slices.Contains([]string{"--executor-memory", "--executor-cores", "--driver-memory", "--num-executors", "--py-files", "--deploy-mode"}, flag):
			default:
				continue
			}
			j.of(j.Args.Field).index(i).report("%s is among the program's arguments", flag).
				advise("It may be ignored, or collide with what Dataproc passes. Say the same in the job's properties or its lists of files.")
		}
	},
}
