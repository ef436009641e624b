package emulator_test

import (
	"context"
	"fmt"
	"log"

	dataproc "cloud.google.com/go/dataproc/v2/apiv1"
	pb "cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"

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
