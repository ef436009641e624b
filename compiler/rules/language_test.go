package rules_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/dpflow/dpflow/compiler/rules"
	"github.com/dpflow/dpflow/dsl"
	"github.com/dpflow/dpflow/model"
	"github.com/dpflow/dpflow/sdk"
)

// checkSource returns every finding in a .dpf file.
func checkSource(t *testing.T, src string, opts sdk.Options) model.Diagnostics {
	t.Helper()
	file, err := sdk.LoadFS(fstest.MapFS{"main.dpf": {Data: []byte(src)}}, "main.dpf", opts)
	if err == nil {
		var p *sdk.Plan
		if p, err = file.Compile(); err == nil {
			return p.Warnings
		}
	}
	found, ok := errors.AsType[model.Diagnostics](err)
	if !ok {
		t.Fatal(err)
	}
	return found
}

func TestExamples(t *testing.T) {
	for _, r := range rules.All() {
		t.Run(r.ID, func(t *testing.T) {
			wrong := checkSource(t, r.Wrong(), sdk.Options{})
			if !slices.Equal(slices.Compact(ids(wrong)), []string{r.ID}) || wrong[0].Severity != r.Severity {
				t.Errorf("the wrong example should have this finding alone:\n%s%v", r.Wrong(), wrong)
			}
			if formatted, err := dsl.Format("main.dpf", []byte(r.Right())); err != nil || string(formatted) != r.Right() {
				t.Errorf("the right example is not formatted: %v\n%s", err, cmp.Diff(r.Right(), string(formatted)))
			}
			if right := checkSource(t, r.Right(), sdk.Options{}); len(right) > 0 {
				t.Errorf("the right example has findings:\n%s%v", r.Right(), right)
			}
		})
	}
}

func TestLanguageFixtures(t *testing.T) {
	for _, f := range fixtures(t, "*.dpf") {
		t.Run(filepath.Base(f.path), func(t *testing.T) {
			check := func(src string) model.Diagnostics { return checkSource(t, src, sdk.Options{Allow: f.allow}) }
			f.compare(t, check(f.src))
			f.compareFixes(t, check)
		})
	}
}
