package terraform

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// widest is the longest list that is kept on one line.
const widest = 72

// file writes HCL as terraform fmt lays it out. It writes the text directly,
// since hclwrite is quadratic in the size of a block.
type file struct {
	out   bytes.Buffer
	depth int
	// group holds the attributes whose equals signs are yet to be aligned.
	group []attribute
	// afterBlock is true when a blank line must come before anything more.
	afterBlock bool
}

// attribute has a value whose later lines are not yet indented.
type attribute struct{ name, value string }

func (f *file) set(name, value string) {
	f.group = append(f.group, attribute{name, value})
}

// endGroup writes the attributes that are set, apart from what follows.
func (f *file) endGroup() {
	if len(f.group) > 0 {
		f.lines(aligned(f.group))
		f.group, f.afterBlock = f.group[:0], true
	}
}

func (f *file) lines(text string) {
	if f.afterBlock {
		f.out.WriteByte('\n')
	}
	for line := range strings.Lines(text) {
		for range f.depth {
			f.out.WriteString("  ")
		}
		f.out.WriteString(line)
	}
	f.afterBlock = false
}

func (f *file) block(header string, body func()) {
	f.endGroup()
	f.lines(header + " {\n")
	f.depth++
	body()
	f.endGroup()
	f.depth, f.afterBlock = f.depth-1, false
	f.lines("}\n")
	f.afterBlock = true
}

// aligned lines up the equals signs of neighbours that each take one line.
func aligned(attributes []attribute) string {
	var out strings.Builder
	tall := func(a attribute) bool { return strings.Contains(a.value, "\n") }
	for len(attributes) > 0 {
		count, width := 1, len(attributes[0].name)
		for ; count < len(attributes) && !tall(attributes[0]) && !tall(attributes[count]); count++ {
			width = max(width, len(attributes[count].name))
		}
		for _, a := range attributes[:count] {
			out.WriteString(a.name + strings.Repeat(" ", width-len(a.name)) + " = " + a.value + "\n")
		}
		attributes = attributes[count:]
	}
	return out.String()
}

// enclose puts whole lines, indented, between two brackets.
func enclose(opening, lines, closing string) string {
	return opening + "\n  " + strings.ReplaceAll(strings.TrimSuffix(lines, "\n"), "\n", "\n  ") + "\n" + closing
}

func list(items []string) string {
	if line := strings.Join(items, ", "); (len(line) <= widest || len(items) == 1) && !strings.Contains(line, "\n") {
		return "[" + line + "]"
	}
	return enclose("[", strings.Join(items, ",\n")+",", "]")
}

// object takes expressions by their keys. It spells keys in ASCII, so that a
// key's length is its width.
func object(entries map[string]string) string {
	if len(entries) == 0 {
		return "{}"
	}
	attributes := make([]attribute, 0, len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		attributes = append(attributes, attribute{escape(key, unicode.MaxASCII), entries[key]})
	}
	return enclose("{", aligned(attributes), "}")
}

// quoteLines is quote, with a line of HCL for each line of text. A heredoc
// would take on the line ends that the file is checked out with.
func quoteLines(text string) string {
	if !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") {
		return quote(text)
	}
	var lines strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		lines.WriteString(quote(line) + ",\n")
	}
	return enclose(`join("\n", [`, lines.String(), "])")
}

func quote(text string) string {
	return escape(text, unicode.MaxRune)
}

// escape returns a string literal with no character above highest in it.
func escape(text string, highest rune) string {
	out := append(make([]byte, 0, len(text)+2), '"')
	for i, c := range text {
		rest := text[i:]
		switch short := strings.IndexRune("\"\\\n\r\t", c); {
		case short >= 0:
			out = append(out, '\\', `"\nrt`[short])
		case strings.HasPrefix(rest, "${"), strings.HasPrefix(rest, "%{"):
			out = append(out, rest[0], rest[0])
		case c > 0xffff && (c > highest || !unicode.IsPrint(c)):
			out = fmt.Appendf(out, `\U%08x`, c)
		// HCL does not read a doubled sign as an escape after a third one.
		case c > highest, !unicode.IsPrint(c), strings.HasPrefix(rest, "$${"), strings.HasPrefix(rest, "%%{"):
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, string(c)...)
		}
	}
	return string(append(out, '"'))
}
