package examples_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/dpflow/dpflow/sdk"
	"github.com/dpflow/dpflow/sdk/dpftest"
)

func TestExamplesAreCleanAndMatchTheirGoldenFiles(t *testing.T) {
	folders, _ := filepath.Glob("*/*.golden/*")
	if len(folders) == 0 {
		t.Fatal("there are no golden files")
	}
	for _, folder := range folders {
		t.Run(folder, func(t *testing.T) {
			source := strings.TrimSuffix(filepath.Dir(folder), ".golden") + ".dpf"
			file, err := sdk.Load(source, sdk.Options{Env: filepath.Base(folder)})
			if err != nil {
				t.Fatal(err)
			}
			plan, err := file.Compile()
			if err != nil {
				t.Fatal(err)
			}
			if len(plan.Warnings) > 0 {
				t.Error(plan.Warnings)
			}
			dpftest.Golden(t, plan, folder)
		})
	}
}
