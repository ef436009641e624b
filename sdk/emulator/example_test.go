package emulator_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	dataproc "cloud.google.com/go/dataproc/v2/apiv1"
	pb "cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"

	"github.com/dpflow/dpflow/model"
	"github.com/dpflow/dpflow/sdk"
	"github.com/dpflow/dpflow/sdk/client"
	"github.com/dpflow/dpflow/sdk/emulator"
)

func Example() {
	server, err := emulator.Start(emulator.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	server.Script("nightly", emulator.Outcome{Failure: "out of memory"})

	ctx := context.Background()
	batches, err := dataproc.NewBatchControllerClient(ctx, server.ClientOptions()...)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer batches.Close()
	run, err := batches.CreateBatch(ctx, &pb.CreateBatchRequest{
		Parent: "projects/acme/locations/us-east1", BatchId: "nightly",
		Batch: &pb.Batch{BatchConfig: &pb.Batch_PysparkBatch{PysparkBatch: &pb.PySparkBatch{MainPythonFileUri: "gs://lake/x.py"}}},
	})
	if err == nil {
		server.Advance(0)
		_, err = run.Wait(ctx)
	}
	fmt.Println(err)
	// Output: rpc error: code = Aborted desc = out of memory
}

// runLoad runs a pipeline of one step, which may take an hour, with dpflow's
// client. It calls meanwhile once the run has started.
func runLoad(server *emulator.Server, meanwhile func()) error {
	plan, err := sdk.Compile(model.Pipeline{
		Name: "sales", RunsOn: &model.Cluster{Name: "etl", Image: "2.3-debian12"}, Timeout: time.Hour,
		Jobs: []model.Job{{Name: "load", Spec: model.PySpark{Main: "gs://lake/load.py"}}},
	}, sdk.Options{})
	if err != nil {
		return err
	}
	ctx := context.Background()
	c, err := client.New(ctx, client.Options{Project: "acme", Region: "us-east1", Endpoint: server.Endpoint()})
	if err != nil {
		return err
	}
	defer c.Close()
	run, err := c.Start(ctx, plan, client.RunOptions{})
	if err != nil {
		return err
	}
	meanwhile()
	return run.Wait(ctx)
}

func ExampleServer_Inject() {
	server, err := emulator.Start(emulator.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	server.Inject("InstantiateInlineWorkflowTemplate", emulator.RateLimited, emulator.LostReply)

	fmt.Println(runLoad(server, func() {}), len(server.Jobs()), "job")
	// Output: <nil> 1 job
}

func ExampleServer_Advance() {
	server, err := emulator.Start(emulator.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	hold := new(emulator.Hold)
	server.Script("load", emulator.Outcome{Hold: hold})

	err = runLoad(server, func() {
		<-hold.Reached()
		server.Advance(2 * time.Hour)
	})
	if step, ok := errors.AsType[*client.StepError](err); ok {
		fmt.Println(step.Name+":", step.Message)
	}
	// Output: load: the workflow exceeded its dagTimeout of 1h
}
