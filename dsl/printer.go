package dsl

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/apparentlymart/go-textseg/v15/textseg"

	"github.com/dpflow/dpflow/internal/paramtext"
)

// widest is how long a list or map may be and still go on one line.
const widest = 72

// printer lays out text as Format would. It writes directly, since hclwrite's
// editing calls are quadratic in the size of a block.
type printer struct {
	out   bytes.Buffer
	depth int
	// pending holds the attributes whose equals signs are yet to be aligned.
	pending [][2]string
	// started is true once the current block has something in it.
	started bool
}

func (p *printer) bytes() []byte {
	return p.out.Bytes()
}

func (p *printer) indent(extra int) string {
	return strings.Repeat("  ", p.depth+extra)
}

func (p *printer) attribute(name, value string) {
	p.pending = append(p.pending, [2]string{name, value})
}

func (p *printer) block(header string, body func()) {
	if p.flush(); p.started {
		p.out.WriteByte('\n')
	}
	p.out.WriteString(p.indent(0) + header + " {\n")
	p.depth, p.started = p.depth+1, false
	body()
	p.flush()
	if p.depth--; p.started {
		p.out.WriteString(p.indent(0))
	} else {
		p.out.Truncate(p.out.Len() - 1)
	}
	p.out.WriteString("}\n")
	p.started = true
}

func (p *printer) flush() {
	p.started = p.started || len(p.pending) > 0
	p.out.WriteString(aligned(p.pending, p.indent(0)))
	p.pending = p.pending[:0]
}

// aligned lines up the equals signs of neighbours. A value that opens a bracket
// on its line stands alone.
func aligned(pairs [][2]string, indent string) string {
	opens := func(pair [2]string) bool {
		return strings.HasPrefix(pair[1], "[\n") || strings.HasPrefix(pair[1], "{\n")
	}
	columns := func(text string) int {
		n, _ := textseg.TokenCount([]byte(text), textseg.ScanGraphemeClusters) // the scanner never fails
		return n
	}
	var out strings.Builder
	for len(pairs) > 0 {
		run, width := 1, columns(pairs[0][0])
		for ; run < len(pairs) && !opens(pairs[0]) && !opens(pairs[run]); run++ {
			width = max(width, columns(pairs[run][0]))
		}
		for _, pair := range pairs[:run] {
			out.WriteString(indent + pair[0] + strings.Repeat(" ", width-columns(pair[0])) + " = " + pair[1] + "\n")
		}
		pairs = pairs[run:]
	}
	return out.String()
}

func (p *printer) list(length int, item func(int) string) string {
	items := make([]string, length)
	for i := range items {
		items[i] = item(i)
	}
	if line := strings.Join(items, ", "); len(line) <= widest || length == 1 {
		return "[" + line + "]"
	}
	return "[\n" + p.indent(1) + strings.Join(items, ",\n"+p.indent(1)) + ",\n" + p.indent(0) + "]"
}

func (p *printer) object(keys []string, value func(key string) string) string {
	pairs := make([][2]string, len(keys))
	for i, key := range keys {
		if pairs[i] = [2]string{key, value(key)}; !isName(key) || key == "for" || key == "null" {
			pairs[i][0] = quote(key)
		}
	}
	if len(pairs) == 1 && len(pairs[0][0])+len(pairs[0][1]) <= widest {
		return "{ " + pairs[0][0] + " = " + pairs[0][1] + " }"
	}
	return "{\n" + aligned(pairs, p.indent(1)) + p.indent(0) + "}"
}

// isName is hclsyntax.ValidIdentifier for ASCII, without the cost of its scanner.
func isName(text string) bool {
	for i, c := range text {
		if c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return text != ""
}

func reference(root, name string) string {
	if isName(name) {
		return root + "." + name
	}
	return root + "[" + quote(name) + "]"
}

func paramExpression(piece paramtext.Piece) string {
	if name, isParam := strings.CutPrefix(piece.Ref, paramtext.Prefix); isParam {
		piece.Ref = reference("param", name)
	}
	return piece.Expression()
}

// text writes a string that may hold params.
func (p *printer) text(value string) string {
	pieces := paramtext.Split(value)
	if len(pieces) == 1 && pieces[0].Ref != "" {
		return paramExpression(pieces[0])
	}
	var out strings.Builder
	for i, piece := range pieces {
		literal := escape(piece.Literal)
		// Before ${, a dollar sign would read as the escape $${.
		if i+1 < len(pieces) && strings.HasSuffix(literal, "$") {
			literal = "${" + quote(piece.Literal) + "}"
		}
		if out.WriteString(literal); piece.Ref != "" {
			out.WriteString("${" + paramExpression(piece) + "}")
		}
	}
	return `"` + out.String() + `"`
}

func quote(text string) string {
	return `"` + escape(text) + `"`
}

// escape spells text for a quoted string, with nothing invisible in it.
func escape(text string) string {
	var out strings.Builder
	for i, c := range text {
		switch rest := text[i:]; {
		case c == '"' || c == '\\':
			out.WriteString(`\` + string(c))
		case c == '\n':
			out.WriteString(`\n`)
		case c == '\t':
			out.WriteString(`\t`)
		case c == '\r':
			out.WriteString(`\r`)
		case strings.HasPrefix(rest, "${"), strings.HasPrefix(rest, "%{"):
			out.WriteString(rest[:1] + rest[:1])
		// HCL reads a longer run of signs before a brace as it stands.
		case strings.HasPrefix(rest, "$$") && strings.HasPrefix(strings.TrimLeft(rest[:min(len(rest), 3)], "$"), "{"),
			strings.HasPrefix(rest, "%%") && strings.HasPrefix(strings.TrimLeft(rest[:min(len(rest), 3)], "%"), "{"),
			!unicode.IsPrint(c) && c <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, c)
		case !unicode.IsPrint(c):
			fmt.Fprintf(&out, `\U%08x`, c)
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

// heredoc writes several whole lines of plain text, or returns "" for text
// that a heredoc would not give back exactly.
func (p *printer) heredoc(text string) string {
	lines := strings.Split(text, "\n")
	if len(lines) < 3 || len(lines) > 1000 || lines[len(lines)-1] != "" || lines[0] == "" || lines[0][0] == ' ' ||
		strings.Contains(text, "EOT") || strings.Contains(text, "$${") || strings.Contains(text, "%%{") ||
		strings.ContainsFunc(text, func(c rune) bool { return c != '\n' && !unicode.IsPrint(c) }) {
		return ""
	}
	var out strings.Builder
	for _, line := range lines[:len(lines)-1] {
		if strings.TrimSpace(line) != "" {
			out.WriteString(p.indent(1))
		}
		out.WriteString(strings.NewReplacer("${", "$${", "%{", "%%{").Replace(line) + "\n")
	}
	return "<<-EOT\n" + out.String() + p.indent(0) + "EOT"
}
