package sdk_test

import (
	"errors"
	"fmt"
	"log"
	"testing/fstest"
	"time"

	"github.com/dpflow/dpflow/model"
	"github.com/dpflow/dpflow/sdk"
)

func Example() {
	files := fstest.MapFS{"platform.dpf": {Data: []byte(`
env "prod" {
  project = "acme"
  region  = "europe-west1"
}

cluster "etl" {
  extends   = std.cluster.standard
  metastore = "central"
}`)}}
	platform, err := sdk.LoadFS(files, "platform.dpf", sdk.Options{Env: "prod"})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := platform.Compile(model.Pipeline{
		Name: "sales", RunsOn: platform.Cluster("etl"), Timeout: 3 * time.Hour,
		Jobs: []model.Job{
			{Name: "extract", Spec: model.PySpark{Main: "gs://lake/extract.py", Args: []string{model.RunDate}}},
			{Name: "publish", Spec: model.SparkSQL{Main: "gs://lake/publish.sql"}, After: []string{"extract"}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	template := plan.Pipelines[0].Stages[0].Template
	fmt.Println(template.GetId(), len(template.GetJobs()), template.GetParameters()[0].GetFields())
	// Output: sales 2 [jobs['extract'].pysparkJob.args[0]]
}

func ExampleCompile_findings() {
	_, err := sdk.Compile(model.Pipeline{
		Name:   "sales",
		RunsOn: &model.Cluster{Name: "etl", Image: "2.3-debian12", Workers: &model.Nodes{Count: 1}},
		Jobs:   []model.Job{{Name: "extract", Spec: model.PySpark{Main: "gs://lake/extract.py"}}},
	}, sdk.Options{})
	findings, _ := errors.AsType[model.Diagnostics](err)
	for _, finding := range findings {
		fmt.Println(finding.Field, finding.Rule)
	}
	// Output: cluster "etl".workers.count cluster-one-worker
}

func ExampleLookup() {
	presets, err := sdk.Std(sdk.Options{})
	if err != nil {
		log.Fatal(err)
	}
	private, err := sdk.Lookup[model.Policy](presets, "std.private_network")
	if err != nil {
		log.Fatal(err)
	}
	public := presets.Cluster("std.standard")
	public.InternalIPOnly = new(false)
	_, err = sdk.Compile(model.Pipeline{
		Name: "sales", RunsOn: public,
		Jobs: []model.Job{{Name: "extract", Spec: model.PySpark{Main: "gs://lake/extract.py"}}},
	}, sdk.Options{Policies: []model.Policy{*private}})
	findings, _ := errors.AsType[model.Diagnostics](err)
	fmt.Println(findings[0].Rule)
	// Output: private_network
}

func ExampleImport() {
	imported, err := sdk.Import(sdk.APIFile{Name: "report.yaml", Text: []byte(`
pysparkBatch:
  mainPythonFileUri: gs://lake/report.py
runtimeConfig:
  version: "2.3"
  properties:
    spark.dynamicAllocation.maxExecutors: "20"
`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(imported.Source))
	// Output:
	// serverless "report" {
	//   runtime = "2.3"
	//
	//   executors {
	//     max = 20
	//   }
	// }
	//
	// pipeline "report" {
	//   runs_on = serverless.report
	//
	//   job "pyspark" "main" {
	//     main = "gs://lake/report.py"
	//   }
	// }
}
