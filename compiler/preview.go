package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/internal/paramtext"
	"github.com/dpflow/dpflow/model"
)

// mostPreviewedSteps bounds the steps of all the runs that try a pipeline's allowed values.
const mostPreviewedSteps = 2000

// previewer judges runs that a pipeline could have, on some day.
type previewer struct {
	*compilation
	judge    judge
	pipeline *plan.Pipeline
	// verify judges a run, and site is where one that cannot start is reported.
	verify func(bound *plan.Pipeline) model.Diagnostics
	site   func() plan.Site
}

// preview judges the run that is given nothing. That finds a default that the
// service would refuse, and text around a date that is wrong on every day.
// Another run may well satisfy a policy, so those only warn. So do the allowed
// values, which are tried one param at a time.
func (v previewer) preview() {
	p := v.pipeline
	if !slices.ContainsFunc(p.Stages, func(s *plan.Stage) bool { return worthPreviewing(s, v.judge.undecided[p]) }) {
		return
	}
	v.run(nil, "with the params' defaults", model.Error)
	steps := len(p.Stages)
	for _, stage := range p.Stages {
		steps += len(stage.Template.GetJobs())
	}
	runs := mostPreviewedSteps / steps
	for _, param := range p.Params {
		for _, value := range param.Allowed() {
			if runs--; runs >= 0 && !v.failed {
				v.run(map[string]string{param.Name: value}, fmt.Sprintf("with param %s = %q", param.Name, value), model.Warning)
			}
		}
	}
}

// run judges one run. No finding is graver than gravest.
func (v previewer) run(params map[string]string, given string, gravest model.Severity) {
	bound, err := v.pipeline.Bind(plan.Inputs{RunID: builtinSample(paramtext.RunID), Date: sampleDay, Params: params, Partial: true})
	if err != nil {
		message := "a run " + given + " could not start: " + strings.ReplaceAll(err.Error(), "\n", "; ")
		v.reportAt(v.site(), finding{rule: "param-validation", allowable: true, warning: gravest == model.Warning, message: message})
		return
	}
	findings := v.verify(bound)
	for i := range findings {
		findings[i].Message = given + ", " + findings[i].Message
		if gravest == model.Warning || slices.ContainsFunc(v.judge.policies, func(policy model.Policy) bool { return policy.Name == findings[i].Rule }) {
			findings[i].Severity = model.Warning
		}
	}
	v.addNew(findings)
}

// worthPreviewing is false for the many stages whose params stand only in
// arguments, of which the service demands nothing.
func worthPreviewing(s *plan.Stage, policyWaits bool) bool {
	return slices.ContainsFunc(s.Bindings, func(b plan.Binding) bool {
		return policyWaits || slices.ContainsFunc(b.Fields, func(field string) bool {
			return !strings.Contains(field, ".args[") && !strings.Contains(field, "Variables[")
		})
	})
}
