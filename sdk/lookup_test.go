package sdk_test

import (
	"testing"
	"testing/fstest"

	"github.com/dpflow/dpflow/sdk"
)

func TestSelectorsAndAutoscalingPoliciesAreFoundByName(t *testing.T) {
	const text = `
selector "shared" { name = "analytics" }
autoscaling "own" { extends = std.autoscaling.dynamic_allocation }
`
	file := must(sdk.LoadFS(fstest.MapFS{"a.dpf": {Data: []byte(text)}}, "a.dpf", sdk.Options{}))(t)
	if file.Selector("shared") == nil || file.Autoscaling("own") == nil {
		t.Error("a declared block was not found")
	}
	if file.Selector("own") != nil || file.Autoscaling("shared") != nil {
		t.Error("a block of another type was found")
	}
}
