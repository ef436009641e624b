// Command sales builds the pipeline of sales.dpf from Go types, and prints its
// stages.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/dpflow/dpflow/model"
	"github.com/dpflow/dpflow/sdk"
)

func main() {
	plan, err := compile("prod", "acme-prod", "europe-west1", "acme-lake")
	if err != nil {
		log.Fatal(err)
	}
	for _, stage := range plan.Pipelines[0].Stages {
		fmt.Println(stage.ID, "runs on", stage.Compute)
	}
}

func compile(env, project, region, bucket string) (*sdk.Plan, error) {
	presets, err := sdk.Std(sdk.Options{Env: env, Project: project, Region: region, Policies: []model.Policy{budget(40)}})
	if err != nil {
		return nil, err
	}
	etl := presets.Cluster("std.spot_etl")
	etl.Name, etl.Subnet, etl.Metastore, etl.Workers.Machine = "etl", "analytics", "central", "n2-highmem-8"

	lake := "gs://" + bucket
	var jobs []model.Job
	for _, table := range []string{"orders", "refunds"} {
		jobs = append(jobs, model.Job{Name: "extract", Key: table, Spec: model.PySpark{
			Main: lake + "/jobs/extract.py",
			Args: []string{table, lake + "/raw/" + table + "/dt=" + model.RunDate},
		}})
	}
	jobs = append(jobs,
		model.Job{Name: "aggregate", Tune: &model.Tune{InputSize: "500GB"}, Spec: model.Spark{
			Class: "com.acme.Aggregate",
			Jars:  []string{lake + "/jars/etl.jar"},
			Args:  []string{"--date", model.RunDate, "--mode", model.ParamRef("mode")},
		}},
		model.Job{Name: "audit", Enabled: new(env == "prod"), Spec: model.SparkSQL{
			Main:      lake + "/sql/audit.sql",
			Variables: map[string]string{"since": model.Date(model.RunDate, "-7d", "YYYY-MM-DD")},
		}},
		model.Job{Name: "publish", RunsOn: presets.Serverless("std.small"), Spec: model.PySpark{
			Main: lake + "/jobs/publish.py",
			Args: []string{model.RunDate},
		}},
	)
	return presets.Compile(model.Pipeline{
		Name: "daily-sales", RunsOn: etl, Timeout: 3 * time.Hour, Jobs: jobs,
		Labels:   map[string]string{"team": "sales"},
		Flow:     "extract >> [aggregate, audit] >> publish",
		Schedule: &model.Schedule{Cron: "30 2 * * *", TimeZone: "Europe/Paris"},
		Params: []model.Param{{
			Name: "mode", Description: "What to do with a day that is there already",
			Default: new("append"), Values: []string{"append", "overwrite"},
		}},
	})
}

func budget(usdAnHour float64) model.Policy {
	return model.Policy{Name: "budget", AppliesTo: []string{"pipeline"}, Check: func(self model.Subject) error {
		if len(self.Cost.Unpriced) > 0 || self.Cost.HourlyMax > usdAnHour {
			return fmt.Errorf("a pipeline may cost at most %v USD an hour", usdAnHour)
		}
		return nil
	}}
}
