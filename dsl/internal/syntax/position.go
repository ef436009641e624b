package syntax

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/dpflow/dpflow/model"
)

// span is the bytes of File.Text from start up to end.
type span struct{ start, end int }

func spanOf(r hcl.Range) span { return span{r.Start.Byte, r.End.Byte} }

// Range returns the place of r in the file as it is stored. It reads only r's
// byte offsets, and is safe for concurrent use.
func (f *File) Range(r hcl.Range) model.Range { return f.place(spanOf(r)) }

func (f *File) place(at span) model.Range {
	return model.Range{File: f.Name, Start: f.position(at.start), End: f.position(at.end)}
}

func (f *File) position(offset int) model.Pos {
	offset = f.clamp(offset)
	index := f.index()
	line, _ := slices.BinarySearch(index.lines, int32(offset+1))
	return model.Pos{
		Line:   line,
		Column: 1 + index.charactersBefore(offset) - index.charactersBefore(int(index.lines[line-1])),
		Byte:   f.storedOffset(offset),
	}
}

// clamp keeps an offset within the part of Text that is stored.
func (f *File) clamp(offset int) int {
	end := len(f.Text)
	if f.stored.addedNewline {
		end--
	}
	return max(0, min(offset, end))
}

func (f *File) storedOffset(offset int) int {
	offset = f.clamp(offset)
	returns, _ := slices.BinarySearch(f.stored.returns, int32(offset))
	return f.stored.mark + offset + returns
}

// lineIndex finds a line and column quickly, however long the line is.
type lineIndex struct {
	text       []byte
	lines      []int32 // where each line starts
	characters []int32 // how many characters precede each stride
}

const stride = 128

func newLineIndex(text []byte) *lineIndex {
	index := &lineIndex{text: text, lines: make([]int32, 1, 1+bytes.Count(text, []byte{'\n'})), characters: []int32{0}}
	for i, c := range text {
		if c == '\n' {
			index.lines = append(index.lines, int32(i+1))
		}
	}
	total := 0
	for chunk := range slices.Chunk(text, stride) {
		total += characters(chunk)
		index.characters = append(index.characters, int32(total))
	}
	return index
}

func (x *lineIndex) charactersBefore(offset int) int {
	return int(x.characters[offset/stride]) + characters(x.text[offset-offset%stride:offset])
}

// characters counts the characters that start in text.
func characters(text []byte) (count int) {
	for _, c := range text {
		if utf8.RuneStart(c) {
			count++
		}
	}
	return count
}

// cursor gives the positions of offsets that are asked for in rising order.
type cursor struct {
	file *File
	pos  hcl.Pos
}

func (c *cursor) advance(offset int) hcl.Pos {
	passed := c.file.Text[c.pos.Byte:offset]
	if lines := bytes.Count(passed, []byte{'\n'}); lines > 0 {
		c.pos.Line, c.pos.Column = c.pos.Line+lines, 1
		passed = passed[bytes.LastIndexByte(passed, '\n')+1:]
	}
	c.pos.Column, c.pos.Byte = c.pos.Column+characters(passed), offset
	return c.pos
}

func (c *cursor) over(at span) hcl.Range {
	return hcl.Range{Filename: c.file.Name, Start: c.advance(at.start), End: c.advance(at.end)}
}
