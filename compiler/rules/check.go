package rules

import (
	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/model"
)

// Check returns the findings in p, sorted, one for each rule and source range.
// allow lists the rule ids to accept, or "all"; blocks add their own.
func Check(p *plan.Plan, at plan.Locator, allow []string) model.Diagnostics {
	ps := &pass{plan: p, locator: at, checks: checks(), spellings: map[string]string{}}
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
		if seen[key] || f.echoes(site) || f.at.partial && !site.Written || f.allowed(site) {
			continue
		}
		seen[key] = true
		found = append(found, f.diagnostic(site))
	}
	return found.Sorted()
}
