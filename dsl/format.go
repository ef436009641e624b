package dsl

import (
	"github.com/dpflow/dpflow/dsl/internal/syntax"
	"github.com/dpflow/dpflow/model"
)

// Format returns the .dpf file src in the standard layout. Only white space
// outside strings changes, and the file keeps its line ends and its byte order
// mark. If src does not parse, the result is nil and the findings say why.
func Format(name string, src []byte) ([]byte, model.Diagnostics) {
	return syntax.Parse(name, src).Format()
}
