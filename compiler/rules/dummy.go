package rules

import (
	"slices"
	"strings"

	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/internal/apipath"
)

// paramFields is the fields of one stage that hold dummy text until a run
// replaces it. It is indexed at the first question.
type paramFields struct {
	bindings []plan.Binding
	index    map[string]bool
}

// replaced reports whether a parameter stands for the field.
func (f field) replaced() bool {
	if f.params == nil || len(f.params.bindings) == 0 {
		return false
	}
	path := f.path
	if f.params.has(path) {
		return true
	}
	template, ok := f.message.(*dataprocpb.WorkflowTemplate)
	if !ok || len(path) < 2 || path[0].Name != "jobs" {
		return false
	}
	path = slices.Clone(path)
	path[1] = apipath.Step{Kind: apipath.Key, Name: template.GetJobs()[path[1].Index].GetStepId()}
	return f.params.has(path)
}

// has also counts an item of a list or map that is named whole. That is a
// finding of its own, and the items are dummies all the same.
func (p *paramFields) has(path apipath.Path) bool {
	if p.index == nil {
		p.index = map[string]bool{}
		for _, binding := range p.bindings {
			for _, text := range binding.Fields {
				p.index[canonical(text)] = true
			}
		}
	}
	last := len(path) - 1
	return p.index[path.String()] || last > 0 && path[last].Kind != apipath.Field && p.index[path[:last].String()]
}

// canonical respells a path as Path.String does. Parsing is slow, so a path
// that is spelt that way already is passed through.
func canonical(text string) string {
	quoted, plain := false, !strings.Contains(text, "pySpark")
	for i := 0; i < len(text) && plain; i++ {
		quoted = quoted != (text[i] == '\'')
		plain = quoted || text[i] != '_' && text[i] != '"'
	}
	if plain {
		return text
	}
	if path, err := apipath.Parse(text); err == nil {
		return path.String()
	}
	return text
}
