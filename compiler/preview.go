package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/internal/paramtext"
	"github.com/dpflow/dpflow/model"
)

// preview judges the run that a pipeline would have if it were given nothing: on
// some day, with each param's default or its first allowed value. That finds a
// default that the service would refuse, and text around a date that is wrong
// on every day. Another run may well satisfy a policy, so those only warn. So do
// the other allowed values, which are tried one param at a time.
func (c *compilation) preview(j judge, p *plan.Pipeline) {
	if !slices.ContainsFunc(p.Stages, func(s *plan.Stage) bool { return worthPreviewing(s, j.undecided[p]) }) {
		return
	}
	in := plan.Inputs{RunID: builtinSample(paramtext.RunID), Date: sampleDay, Params: map[string]string{}, Partial: true}
	for _, param := range p.Params {
		if param.Default == nil && len(param.Allowed()) > 0 {
			in.Params[param.Name] = param.Allowed()[0]
		}
	}
	c.previewRun(j, p, in, "with the params' defaults", model.Error)
	runs := mostPreviewedSteps / len(p.Steps)
	for _, param := range p.Params {
		for _, value := range param.Allowed() {
			if runs--; runs >= 0 && !c.failed {
				other := in
				other.Params = joined(in.Params, map[string]string{param.Name: value})
				c.previewRun(j, p, other, fmt.Sprintf("with %s = %q", paramtext.Prefix+param.Name, value), model.Warning)
			}
		}
	}
}

// mostPreviewedSteps bounds the steps of all the runs that try a pipeline's allowed values.
const mostPreviewedSteps = 2000

// previewRun judges one run. No finding is graver than gravest.
func (c *compilation) previewRun(j judge, p *plan.Pipeline, in plan.Inputs, given string, gravest model.Severity) {
	bound, err := p.Bind(in)
	if err != nil {
		message := "a run " + given + " could not start: " + strings.ReplaceAll(err.Error(), "\n", "; ")
		c.reportAt(c.trail.pipelineOf(p.Stages[0].Object()), finding{rule: "param-validation", allowable: true, warning: gravest == model.Warning, message: message})
		return
	}
	findings := j.verify(c.plan, c.trail, bound)
	for i := range findings {
		findings[i].Message = given + ", " + findings[i].Message
		if gravest == model.Warning || slices.ContainsFunc(j.policies, func(policy model.Policy) bool { return policy.Name == findings[i].Rule }) {
			findings[i].Severity = model.Warning
		}
	}
	c.addNew(findings)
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
