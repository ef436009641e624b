// Package rules finds the mistakes in a plan that Dataproc would refuse,
// misread or bill for. Rules read the API objects and report at the source, so
// one rule serves .dpf files, api blocks, Go values and plain API files.
package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/dpflow/dpflow/model"
)

// Rule is one kind of finding.
type Rule struct {
	ID       string
	Severity model.Severity
	// Why says what happens without the rule. Its first sentence is a summary.
	Why string
	// Source is where the fact comes from.
	Source string

	// example is a .dpf file in which a line that starts with "-" belongs to
	// the wrong version only, and one that starts with "+" to the right one.
	example string

	// A rule has a check for each subject in which its fault can occur, and
	// none if another part of dpflow raises it.
	template func(*template)
	cluster  func(*cluster)
	policy   func(*policy)
}

// Wrong returns a .dpf file that has the finding.
func (r Rule) Wrong() string { return r.version('-', '+') }

// Right returns the nearest file to Wrong that does not have the finding.
func (r Rule) Right() string { return r.version('+', '-') }

func (r Rule) version(keep, drop byte) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(r.example) + "\n") {
		if line[0] != drop {
			out.WriteString(strings.TrimPrefix(line, string(keep)))
		}
	}
	return out.String()
}

// Summary returns the first sentence of Why.
func (r Rule) Summary() string {
	first, _, _ := strings.Cut(r.Why, ". ")
	return strings.TrimSuffix(first, ".") + "."
}

var registry = sync.OnceValue(func() []*Rule {
	var all []*Rule
	for _, subject := range subjects() {
		all = append(all, subject.rules...)
	}
	return all
})

// subject is a heading of the manual.
type subject struct {
	title string
	rules []*Rule
}

func subjects() []subject {
	return []subject{
		{"Cluster shape", []*Rule{&oneWorker}},
	}
}

// All returns every rule, sorted by id.
func All() []Rule {
	var all []Rule
	for _, rule := range registry() {
		all = append(all, *rule)
	}
	slices.SortFunc(all, func(a, b Rule) int { return strings.Compare(a.ID, b.ID) })
	return all
}

// Allowed reports whether any of the lists accepts the rule, by its id or by
// "all".
func Allowed(id string, allow ...[]string) bool {
	return slices.ContainsFunc(allow, func(ids []string) bool {
		return slices.Contains(ids, id) || slices.Contains(ids, "all")
	})
}
