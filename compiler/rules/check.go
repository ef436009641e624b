package rules

import (
	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/model"
)

// Check returns the findings in p, sorted, one for each rule and source range.
// allow lists the rule ids to accept, or "all"; blocks add their own.
func Check(p *plan.Plan, at plan.Locator, allow []string) model.Diagnostics {
	ps := &pass{plan: p, locator: at}
	ps.walk()
	type place struct {
		rule  *Rule
		where model.Range
		field string
	}
	seen := map[place]bool{}
	var found model.Diagnostics
	for _, f := range ps.findings {
		if Allowed(f.rule.ID, allow) || f.judgesDummy() {
			continue
		}
		site := f.at.site()
		key := place{rule: f.rule, where: site.Range}
		if site.Range == (model.Range{}) {
			key.field = site.Field
		}
		if seen[key] || f.echoes(site) || Allowed(f.rule.ID, site.Allow) || f.at.partial && !site.Written {
			continue
		}
		seen[key] = true
		found = append(found, f.diagnostic(site))
	}
	return found.Sorted()
}

// pass is one walk over a plan.
type pass struct {
	plan    *plan.Plan
	locator plan.Locator
	// rule is the one whose check is running.
	rule     *Rule
	findings []*finding
}

type template struct{ field }
type policy struct{ field }
type cluster struct {
	field
	config *dataprocpb.ClusterConfig
}

func (p *pass) walk() {
	check := func(at field, config *dataprocpb.ClusterConfig) {
		for _, p.rule = range registry() {
			p.rule.cluster(&cluster{at.field("config"), config})
		}
	}
	for _, pipeline := range p.plan.Pipelines {
		for _, stage := range pipeline.Stages {
			root := field{object: &object{pass: p, message: stage.Object(), params: &paramFields{bindings: stage.Bindings}}}
			check(root.field("placement.managed_cluster"), stage.Template.GetPlacement().GetManagedCluster().GetConfig())
		}
	}
	for _, c := range p.plan.Clusters {
		check(field{object: &object{pass: p, message: c}}, c.GetConfig())
	}
	for _, c := range p.plan.Unsent.Shapes {
		check(field{object: &object{pass: p, message: c, partial: true}}, c.GetConfig())
	}
}
