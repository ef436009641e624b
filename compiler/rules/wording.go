package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dpflow/dpflow/compiler/plan"
)

// wording is a format in which «this|that» reads "this" to an author of
// language attributes, and "that" to one of API fields; and in which ‹this›
// gives way to the name of the block at fault, where there is one.
type wording struct {
	format string
	args   []any
}

func (w wording) text(site plan.Site) string {
	format := substitute(w.format, "«", "»", func(choice string) string {
		term, apiTerm, _ := strings.Cut(choice, "|")
		if site.API {
			return apiTerm
		}
		return term
	})
	format = substitute(format, "‹", "›", func(noun string) string {
		return cmp.Or(strings.ReplaceAll(site.Block, "%", "%%"), noun)
	})
	return fmt.Sprintf(format, w.args...)
}

// substitute replaces each part of text that stands between two marks.
func substitute(text, opening, closing string, replace func(inner string) string) string {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(text, opening)
		if out.WriteString(plain); !found {
			return out.String()
		}
		var inner string
		inner, text, _ = strings.Cut(rest, closing)
		out.WriteString(replace(inner))
	}
}

// alternatives writes "4, 8 or 16".
func alternatives[T any](choices []T) string {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = fmt.Sprint(choice)
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}
