package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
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

// emulated returns an emulator, a client of it, and what closes both.
func emulated(ctx context.Context) (*emulator.Server, *client.Client, func()) {
	server := must(emulator.Start(emulator.Options{}))
	c := must(client.New(ctx, client.Options{
		Project: "acme-dev", Region: "us-central1", Endpoint: server.Endpoint(), Owner: client.Owner{Name: "sales-service"},
	}))
	return server, c, func() {
		c.Close()
		server.Close()
	}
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
	_, c, stop := emulated(ctx)
	defer stop()

	fmt.Println(must(c.Deploy(ctx, salesPlan(), client.DeployOptions{})).Changes)
	fmt.Println(must(c.Diff(ctx, salesPlan(), client.DeployOptions{})).Changes)
	fmt.Println(must(c.Destroy(ctx, salesPlan(), client.DeployOptions{})).Changes)
	// Output:
	// [create template sales]
	// []
	// [delete template sales]
}

func ExampleClient_Backfill() {
	ctx := context.Background()
	_, c, stop := emulated(ctx)
	defer stop()

	backfill := must(c.Backfill(ctx, salesPlan(), client.BackfillOptions{
		RunOptions: client.RunOptions{ID: "sales"}, First: "2027-01-31", Last: "2027-02-01",
		OnDay: func(run string, err error) { fmt.Println(run, err) },
	}))
	fmt.Println(backfill.Wait(ctx))
	// Output:
	// sales-20270131 <nil>
	// sales-20270201 <nil>
	// <nil>
}

func ExampleRun_Cancel() {
	ctx := context.Background()
	server, c, stop := emulated(ctx)
	defer stop()
	hold := new(emulator.Hold)
	server.Script("extract", emulator.Outcome{Hold: hold})

	run := must(c.Start(ctx, salesPlan(), client.RunOptions{}))
	<-hold.Reached()
	fmt.Println(run.Cancel(ctx), errors.Is(run.Wait(ctx), client.ErrCancelled), len(server.Clusters()), "clusters")
	// Output: <nil> true 0 clusters
}

func ExampleClient_Runs() {
	ctx := context.Background()
	server, c, stop := emulated(ctx)
	defer stop()
	server.Script("extract", emulator.Outcome{Output: "read 12 rows\n"})
	fmt.Println(must(c.Start(ctx, salesPlan(), client.RunOptions{ID: "first"})).Wait(ctx))

	for _, run := range must(c.Runs(ctx, client.RunsOptions{Pipeline: "sales"})) {
		fmt.Println(run.ID, run.State, run.Settings)
		if err := c.Logs(ctx, run.ID, client.LogOptions{Step: "extract"}, func(event client.Event) { fmt.Println(event.Text) }); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// <nil>
	// first succeeded [2 x n2-standard-4]
	// read 12 rows
}

func ExampleNewStorage() {
	ctx := context.Background()
	server := must(emulator.Start(emulator.Options{}))
	defer server.Close()
	fmt.Println(server.PutObject("gs://lake/out/report.csv", []byte("JP,410")))

	buckets := must(client.NewStorage(ctx, client.Options{Endpoint: server.Endpoint()}))
	report := must(buckets.Open(ctx, must(buckets.Objects(ctx, "gs://lake/out/"))[0].URI))
	defer report.Close()
	fmt.Println(string(must(io.ReadAll(report))))
	// Output:
	// <nil>
	// JP,410
}
