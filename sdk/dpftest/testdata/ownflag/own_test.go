package ownflag

import (
	"flag"
	"os"
	"testing"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/sdk/dpftest"
)

var update = flag.Bool("update", false, "this package's own flag")

func TestBothSeeTheFlag(t *testing.T) {
	if !*update {
		t.Error("the package's own flag is not set")
	}
	dpftest.Golden(t, &plan.Plan{Pipelines: []*plan.Pipeline{{Name: "sales"}}}, os.Getenv("GOLDEN_DIR"))
}
