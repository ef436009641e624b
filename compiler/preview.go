package compiler

import (
	"slices"
	"strings"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/internal/paramtext"
	"github.com/dpflow/dpflow/model"
)

// preview judges the run that a pipeline would have if it were given nothing: on
// some day, with each param's default or its first allowed value. That finds a
// default that the service would refuse, and text around a date that is wrong
// on every day. Another run may well satisfy a policy, so those only warn.
func (c *compilation) preview(j judge, p *plan.Pipeline) model.Diagnostics {
	if !slices.ContainsFunc(p.Stages, func(s *plan.Stage) bool { return worthPreviewing(s, j.undecided[p]) }) {
		return nil
	}
	in := plan.Inputs{RunID: builtinSample(paramtext.RunID), Date: sampleDay, Params: map[string]string{}, Partial: true}
	for _, param := range p.Params {
		if param.Default == nil && len(param.Allowed()) > 0 {
			in.Params[param.Name] = param.Allowed()[0]
		}
	}
	bound, err := p.Bind(in)
	if err != nil {
		message := "a run with the params' defaults could not start: " + strings.ReplaceAll(err.Error(), "\n", "; ")
		c.reportAt(c.trail.pipelineOf(p.Stages[0].Object()), finding{rule: "param-validation", allowable: true, message: message})
		return nil
	}
	findings := j.verify(c.plan, c.trail, bound)
	for i := range findings {
		findings[i].Message = "with the params' defaults, " + findings[i].Message
		if slices.ContainsFunc(j.policies, func(policy model.Policy) bool { return policy.Name == findings[i].Rule }) {
			findings[i].Severity = model.Warning
		}
	}
	return findings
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
