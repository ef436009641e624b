package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/dpflow/dpflow/model"
	"github.com/dpflow/dpflow/sdk"
	"github.com/dpflow/dpflow/sdk/client"
	"github.com/dpflow/dpflow/sdk/emulator"
)

// must keeps the examples short.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func salesPlan() *sdk.Plan {
	return must(sdk.Compile(model.Pipeline{
		Name: "sales", RunsOn: &model.Cluster{Name: "etl", Image: "2.3-debian12"},
		Jobs: []model.Job{
			{Name: "extract", Spec: model.PySpark{Main: "gs://lake/extract.py", Args: []string{"dt=" + model.RunDate}}},
			{Name: "publish", Spec: model.SparkSQL{Main: "gs://lake/publish.sql"}, After: []string{"extract"}},
		},
	}, sdk.Options{}))
}

func ExampleClient_Start() {
	ctx := context.Background()
	server := must(emulator.Start(emulator.Options{}))
	defer server.Close()
	server.Script("publish", emulator.Outcome{Failure: "table not found"}, emulator.Outcome{})

	// With no Endpoint, the client calls the region's.
	c := must(client.New(ctx, client.Options{Project: "acme-dev", Region: "us-central1", Endpoint: server.URL()}))
	defer c.Close()

	run := must(c.Start(ctx, salesPlan(), client.RunOptions{ID: "sales-2027-01-31", Date: "2027-01-31"}))
	if step, ok := errors.AsType[*client.StepError](run.Wait(ctx)); ok {
		fmt.Println(step.Name, "failed:", step.Message)
	}

	run = must(c.Start(ctx, salesPlan(), client.RunOptions{ID: run.ID(), Resume: true}))
	fmt.Println("resumed for", run.Date(), "with error", run.Wait(ctx))
	for _, step := range run.Steps() {
		fmt.Println(step.Name, step.State, "in attempt", step.Attempt)
	}
	// Output:
	// publish failed: table not found
	// resumed for 2027-01-31 with error <nil>
	// extract succeeded in attempt 1
	// publish succeeded in attempt 2
}

func ExampleClient_Deploy() {
	ctx := context.Background()
	server := must(emulator.Start(emulator.Options{}))
	defer server.Close()
	c := must(client.New(ctx, client.Options{
		Project: "acme-dev", Region: "us-central1", Endpoint: server.URL(), Owner: client.Owner{Name: "sales-service"},
	}))
	defer c.Close()

	fmt.Println(must(c.Deploy(ctx, salesPlan(), client.DeployOptions{})).Changes)
	fmt.Println(must(c.Diff(ctx, salesPlan(), client.DeployOptions{})).Changes)
	// Output:
	// [create template sales]
	// []
}
