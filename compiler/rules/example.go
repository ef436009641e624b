package rules

import "strings"

// Frames make a whole file of a rule's example, which takes the place of the
// ellipsis.
const (
	inCluster = `cluster "etl" {
  image = "2.3-debian12"

  …
}
` + dailyOnCluster

	inBareCluster = `cluster "etl" {
  …
}
` + dailyOnCluster

	dailyOnCluster = `
pipeline "daily" {
  runs_on = cluster.etl
  job "pyspark" "load" { main = "gs://acme-lake/load.py" }
}
`

	inPipeline = `cluster "etl" { image = "2.3-debian12" }

pipeline "daily" {
  runs_on = cluster.etl

  …
}
`

	inJob = `cluster "etl" {
  image = "2.3-debian12"
  workers { machine = "n2-standard-4" }
}

pipeline "daily" {
  runs_on = cluster.etl

  job "pyspark" "load" {
    main = "gs://acme-lake/load.py"

    …
  }
}
`

	inServerless = `serverless "etl" {
  runtime = "2.3"
  ttl     = "2h"

  …
}
` + dailyOnServerless

	inBareServerless = `serverless "etl" {
  …
}
` + dailyOnServerless

	dailyOnServerless = `
pipeline "daily" {
  runs_on = serverless.etl
  job "pyspark" "load" { main = "gs://acme-lake/load.py" }
}
`

	inAutoscaling = `autoscaling "burst" {
  …
}
`

	// withEnv starts the examples that use a project or a region.
	withEnv = `env "prod" {
  default = true
  project = "acme-prod"
  region  = "us-central1"
}

`
)

// Wrong returns a .dpf file that has the finding.
func (r Rule) Wrong() string { return r.version("-", "+") }

// Right returns the nearest file to Wrong that does not have the finding.
func (r Rule) Right() string { return r.version("+", "-") }

func (r Rule) version(keep, drop string) string {
	before, after, _ := strings.Cut(r.frame, "…\n")
	head := strings.TrimRight(before, " ")
	indent := before[len(head):]
	var body strings.Builder
	for line := range strings.Lines(strings.TrimSpace(r.example) + "\n") {
		if strings.HasPrefix(line, drop) {
			continue
		}
		if line = strings.TrimPrefix(line, keep); line != "\n" {
			body.WriteString(indent)
		}
		body.WriteString(line)
	}
	if body.Len() == 0 {
		head = strings.TrimRight(head, "\n") + "\n"
	}
	return head + body.String() + after
}
