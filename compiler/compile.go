// Package compiler turns a model.Unit into a plan.Plan of Dataproc API objects,
// judges that output by the built-in rules and the unit's policies, and lifts
// API objects back into the model. Most programs use package sdk instead.
package compiler

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/compiler/rules"
	"github.com/dpflow/dpflow/model"
)

// Options adjust a compile.
type Options struct {
	// Context ends the compile early, with an error. It may be nil.
	Context context.Context
	// Allow lists the built-in findings to accept, by id or as "all".
	Allow []string
	// Pipeline keeps only the pipelines with this name or id.
	Pipeline string
	// Partial says that the unit lacks what could not be loaded, so that
	// nothing is reported as unused or unordered.
	Partial bool
}

// compilation is the state of one call of Compile.
type compilation struct {
	Options
	unit     model.Unit
	plan     *plan.Plan
	trail    trail
	findings model.Diagnostics
	// blocks lists each block that was compiled.
	blocks []source

	computes map[model.Compute]*compute
	// namesakes finds the computes that are separate values but the same thing.
	namesakes map[string][]*compute
	policies  map[string]*policy
	stageIDs  map[string]source
	uploads   uploadIndex
	// persistent holds the clusters that are output, by name.
	persistent map[string]*compute
	// failed is true once there is an error. hints counts towards mostHints.
	failed bool
	hints  int
	// edges counts prerequisites towards mostEdges.
	edges int
}

// Compile returns the plan and every finding, sorted. After an error the plan
// holds what could be compiled, for an editor to show; it must not be sent.
func Compile(unit model.Unit, opts Options) (*plan.Plan, model.Diagnostics) {
	opts.Context = cmp.Or(opts.Context, context.Background())
	c := &compilation{
		Options: opts, unit: unit, plan: &plan.Plan{Env: unit.Env}, trail: trail{},
		computes: map[model.Compute]*compute{}, namesakes: map[string][]*compute{},
		policies: map[string]*policy{}, stageIDs: map[string]source{}, persistent: map[string]*compute{},
		uploads: indexUploads(unit.Uploads),
	}
	for _, declared := range unit.Autoscaling {
		c.autoscaling(declared, true)
	}
	for _, declared := range unit.Computes {
		if cluster, ok := declared.(*model.Cluster); ok && cluster != nil && cluster.Persistent {
			c.compute(cluster, true)
		}
	}
	c.pipelines()
	for _, declared := range unit.Computes {
		c.unused(declared)
	}
	c.collectPolicies()
	c.plan.Uploads = c.uploads.all()

	j := newJudge(c.validPolicies(), opts.Allow)
	c.addJudged(j.check(opts.Context, c.plan, c.trail))
	c.checkAllowLists()
	if err := opts.Context.Err(); err != nil {
		c.findings = model.Diagnostics{{Severity: model.Error, Rule: "limit", Message: "the compile was stopped: " + err.Error()}}
	}
	findings := c.findings.Sorted()
	c.plan.Warnings = slices.DeleteFunc(slices.Clone(findings), func(d model.Diagnostic) bool { return d.Severity == model.Error })
	c.plan.Verify = j.verifier(c.plan, c.trail)
	return c.plan, findings
}

// addJudged adds what the rules found, but not a second error about a value
// that could not be compiled.
func (c *compilation) addJudged(judged model.Diagnostics) {
	type place struct {
		file, field string
		line        int
	}
	faulty := map[place]bool{}
	for _, d := range c.findings {
		faulty[place{d.Range.File, d.Field, d.Range.Start.Line}] = d.Severity == model.Error
	}
	c.findings = append(c.findings, slices.DeleteFunc(judged, func(d model.Diagnostic) bool { return faulty[place{d.Range.File, d.Field, d.Range.Start.Line}] })...)
}

func (c *compilation) pipelines() {
	seen := map[string]source{}
	for i := range c.unit.Pipelines {
		p := &c.unit.Pipelines[i]
		id, from := PipelineID(p), pipelineSource(p)
		if !isEnabled(p.Enabled) || c.Pipeline != "" && c.Pipeline != id && c.Pipeline != p.Name || c.Context.Err() != nil {
			continue
		}
		if first, taken := seen[id]; taken {
			c.report(from.at("name"), finding{
				rule: "conflict", message: fmt.Sprintf("two pipelines have the id %q", id),
				help: "Set name to tell them apart.", related: []related{{first.at("name"), "the other is here"}},
			})
			continue
		}
		seen[id] = from
		if compiled := c.pipeline(p, id); len(compiled.Stages) > 0 {
			c.plan.Pipelines = append(c.plan.Pipelines, compiled)
		}
	}
}

// CheckFiles judges the objects of API files as Compile judges its output.
func CheckFiles(p *plan.Plan, at plan.Locator, policies []model.Policy, opts Options) model.Diagnostics {
	c := &compilation{Options: opts, unit: model.Unit{Policies: policies}}
	findings := newJudge(c.validPolicies(), opts.Allow).check(cmp.Or(opts.Context, context.Background()), p, at)
	return append(findings, c.findings...).Sorted()
}

// judge holds what a plan is judged by.
type judge struct {
	policies []model.Policy
	allow    []string
}

func newJudge(policies []model.Policy, allow []string) judge {
	return judge{policies, slices.Clone(allow)}
}

func (j judge) check(ctx context.Context, p *plan.Plan, at plan.Locator) model.Diagnostics {
	return append(rules.Check(p, at, j.allow), j.enforce(ctx, p, at)...)
}

// verifier returns Plan.Verify.
func (j judge) verifier(whole *plan.Plan, at trail) func(*plan.Pipeline) model.Diagnostics {
	return func(bound *plan.Pipeline) model.Diagnostics {
		part := &plan.Plan{Env: whole.Env, Pipelines: []*plan.Pipeline{bound}, Unsent: plan.Unsent{
			Autoscaling: slices.Concat(whole.Autoscaling, whole.Unsent.Autoscaling),
			Clusters:    slices.Concat[[]*dataprocpb.Cluster](whole.Clusters, whole.Unsent.Clusters),
		}}
		return j.check(context.Background(), part, at.forBound(whole, bound)).Sorted()
	}
}

func isEnabled(flag *bool) bool {
	return flag == nil || *flag
}
