package rules

import "github.com/dpflow/dpflow/model"

// These warnings are raised by the loader and the compiler. They are listed
// here to be explained and allowed like the rest.

const languageManual = "dpflow's language"

var stageExtraWait = Rule{
	ID: "stage-extra-wait", Severity: model.Warning, Source: languageManual,
	Why:   "A stage starts only when every stage before it has ended. A job in another stage therefore waits for all the jobs beside the one that it names.",
	frame: inPipeline,
	example: `
-flow = "extract >> publish"
+flow = "[extract, audit] >> publish"
job "pyspark" "extract" { main = "gs://acme-lake/extract.py" }
job "pyspark" "audit" { main = "gs://acme-lake/audit.py" }
job "pyspark" "publish" {
  stage = "second"
  main  = "gs://acme-lake/publish.py"
}`,
}

var paramUnused = Rule{
	ID: "param-unused", Severity: model.Warning, Source: languageManual,
	Why:   "A param that no job uses changes nothing, whatever value a run gives it.",
	frame: inPipeline,
	example: `
param "table" { default = "sales" }
job "pyspark" "load" {
  main = "gs://acme-lake/load.py"
-  args = ["sales"]
+  args = [param.table]
}`,
}

var unicodeNormalised = Rule{
	ID: "unicode-normalised", Severity: model.Warning, Source: languageManual,
	Why:   "Text is put in composed Unicode form (NFC). A name written with a separate accent then has other bytes, and may name another object in Cloud Storage.",
	frame: inJob,
	example: "-args = [\"gs://acme-lake/cafe\u0301.csv\"] # e and a combining accent\n" +
		"+args = [\"gs://acme-lake/caf\u00e9.csv\"]",
}

var invisibleCharacter = Rule{
	ID: "invisible-character", Severity: model.Warning, Source: languageManual,
	Why:   "Text pasted from a page or a chat can hold characters that look like others or like nothing. A job gets a no-break space, a zero-width space or a typographic dash just as it is.",
	frame: inJob,
	example: "-args = [\"--table\u00a0\", \"sales\"] # a no-break space follows --table\n" +
		`+args = ["--table", "sales"]`,
}

var unquotedDate = Rule{
	ID: "unquoted-date", Severity: model.Warning, Source: languageManual,
	Why:   "A date without quotes is a subtraction. The job would get 2008 for 2024-01-15.",
	frame: inJob,
	example: `
-args = ["--from", 2024-01-15]
+args = ["--from", "2024-01-15"]`,
}

var leadingZero = Rule{
	ID: "leading-zero", Severity: model.Warning, Source: languageManual,
	Why:   "A number loses its leading zeros. The job would get 123 for 0123.",
	frame: inJob,
	example: `
-args = ["--store", 0123]
+args = ["--store", "0123"]`,
}

var windowsPath = Rule{
	ID: "windows-path", Severity: model.Warning, Source: languageManual,
	Why:   "A backslash starts an escape. In a Windows path it silently turns the n of a name into a line break, and a t into a tab.",
	frame: inJob,
	example: `
-args = ["C:\new"]
+args = ["C:\\new"]`,
}

var allowUnknown = Rule{
	ID: "allow-unknown", Severity: model.Warning, Source: languageManual,
	Why:   "An entry of allow that names no rule or policy accepts nothing.",
	frame: inCluster,
	example: `
-allow = ["spot-shares"]
+allow = ["spot-share"]`,
}

// Kind is a kind of error in the input itself. No allow accepts one.
type Kind struct {
	// ID ends in "*" when it stands for every id that starts that way.
	ID      string
	Meaning string
}

// Kinds returns the kinds of error that are not rules.
func Kinds() []Kind {
	return []Kind{
		{"syntax", "The text cannot be parsed, as when a quote or a bracket is left open."},
		{"file", "A file cannot be found or read."},
		{"env", "No env is chosen, or the chosen one lacks a project, region or staging folder that the file uses."},
		{"encoding", "The file is not UTF-8, or holds a character that cannot stand where it is."},
		{"limit", "The input passes a limit on size, nesting or work, which the message names."},
		{"reference", "A name refers to nothing that is declared or imported, or refers to itself."},
		{"type", "A value has the wrong type, such as a list where text belongs."},
		{"value", "A value has the right type but cannot be used, such as a duration with no unit."},
		{"attribute", "A block has an attribute that it does not take, or lacks one that it needs."},
		{"block", "A block is unknown, is in the wrong place, has the wrong labels or is declared twice."},
		{"conflict", "Two settings exclude each other, or one field is set both by an attribute and in an api block."},
		{"param-misuse", "A param is computed on, though its value is known only when the pipeline is run; use a variable for that."},
		{"stage-cycle", "Stages wait for each other, as when work goes from a cluster to Serverless and back; stage = \"name\" moves jobs to a second cluster."},
		{"compute-mismatch", "A job or a setting cannot run on the compute that was chosen, such as a Hive job on Serverless."},
		{"api-*", "An API file or an api block does not fit the API's messages: an unknown field, a wrong type, two members of a oneof or a malformed duration. Those about a field that the service sets itself are only warnings, as are those of check about a component or a field that the service may know and dpflow does not."},
	}
}
