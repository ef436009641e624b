package client

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"
)

// The labels that dpflow writes. They stay in users' projects and are read by
// later versions, so neither a key nor the way its value is made may change.
const (
	labelPrefix = "dpflow-"

	// On what is deployed.
	labelOwner  = "dpflow-owner"
	labelOrigin = "dpflow-origin"
	// labelSettings, with a number, holds a part of a cluster's asked settings.
	labelSettings = "dpflow-settings-"

	// On what a run starts.
	labelRun      = "dpflow-run"
	labelPipeline = "dpflow-pipeline"
	labelEnv      = "dpflow-env"
	labelDate     = "dpflow-date"
	labelStage    = "dpflow-stage"
	labelAttempt  = "dpflow-attempt"
	// labelBatchStep is for people: the record holds the step's exact id.
	labelBatchStep = "dpflow-step"
	// labelInputs is a digest of the pipeline, env, date and params.
	labelInputs = "dpflow-inputs"
)

// The labels that the service writes.
const (
	servicePrefix = "goog-"
	labelWorkflow = "goog-dataproc-workflow-instance-id"
	labelStep     = "goog-dataproc-workflow-step-id"
)

const (
	mostLabels   = 32
	longestLabel = 63
)

// digest returns a short, stable hash of the parts.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:5])
}

// slug keeps at most length lowercase letters, digits and inner hyphens of text.
func slug(text string, length int) string {
	text = strings.Trim(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(text)), "-")
	return strings.TrimRight(text[:min(len(text), length)], "-")
}

// labelValue returns text if any object takes it as a label's value, and
// otherwise what is readable of it and a hash.
func labelValue(text string) string {
	if text == slug(text, longestLabel) {
		return text
	}
	hash := digest(text)
	return strings.TrimLeft(slug(text, longestLabel-len(hash)-1)+"-"+hash, "-")
}

// envLabel takes no name for the name that the compiler gives to no env.
func envLabel(name string) string { return labelValue(cmp.Or(name, "default")) }

// withLabels returns labels with ours added, leaving out the empty ones.
func withLabels(labels, ours map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, labels)
	for key, value := range ours {
		if value != "" {
			all[key] = value
		}
	}
	return all
}

// withoutPrefix returns the labels whose keys do not start with prefix.
func withoutPrefix(labels map[string]string, prefix string) map[string]string {
	rest := maps.Clone(labels)
	maps.DeleteFunc(rest, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
	return rest
}

// usersLabels returns the labels that neither dpflow nor the service wrote.
func usersLabels(labels map[string]string) map[string]string {
	return withoutPrefix(withoutPrefix(labels, labelPrefix), servicePrefix)
}

// labelCount returns the most labels that the template gives one object: its
// own pass to its cluster and to each job.
func labelCount(template *dataprocpb.WorkflowTemplate) int {
	most := len(withLabels(template.GetLabels(), template.GetPlacement().GetManagedCluster().GetLabels()))
	for _, job := range template.GetJobs() {
		if len(job.GetLabels()) > 0 {
			most = max(most, len(withLabels(template.GetLabels(), job.GetLabels())))
		}
	}
	return most
}

func tooManyLabels(what string, has, needs int) error {
	return fmt.Errorf("%s has %d labels and dpflow adds %d, but the service's limit is %d", what, has, needs, mostLabels)
}

// filter returns the list filter for objects with all the labels. Batches take
// the common filter syntax, in which a bare value that starts with a digit
// would be read as a number; the older lists take bare values.
func filter(labels map[string]string, quoted bool) string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		value := labels[key]
		if quoted {
			value = `"` + value + `"`
		}
		terms = append(terms, "labels."+key+" = "+value)
	}
	return strings.Join(terms, " AND ")
}
