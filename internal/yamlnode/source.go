package yamlnode

import (
	"bytes"
	"sort"
	"sync"
	"unicode/utf8"

	"github.com/dpflow/dpflow/model"
)

const (
	byteOrderMark = "\ufeff"
	// stride is how often the index notes a count of characters, so that a
	// column costs little even in a file of one line.
	stride = 256
)

// source turns byte offsets into positions. Its index is built on first use.
type source struct {
	name string
	text []byte
	// first is the offset that follows a byte order mark.
	first int

	indexed    sync.Once
	lineStarts []int
	characters []int
}

func newSource(name string, text []byte) *source {
	return &source{name: name, text: text, first: len(text) - len(bytes.TrimPrefix(text, []byte(byteOrderMark)))}
}

func (s *source) lines() []int {
	s.indexed.Do(func() {
		s.lineStarts = []int{s.first}
		for i, c := range s.text {
			if c == '\n' || c == '\r' && (i+1 == len(s.text) || s.text[i+1] != '\n') {
				s.lineStarts = append(s.lineStarts, i+1)
			}
		}
		s.characters = make([]int, len(s.text)/stride+1)
		for i := 1; i < len(s.characters); i++ {
			s.characters[i] = s.characters[i-1] + countCharacters(s.text[(i-1)*stride:i*stride])
		}
	})
	return s.lineStarts
}

// countCharacters may be given text that is cut inside a character.
func countCharacters(text []byte) (n int) {
	for _, c := range text {
		if utf8.RuneStart(c) {
			n++
		}
	}
	return n
}

func (s *source) pos(offset int) model.Pos {
	starts := s.lines()
	offset = min(max(offset, s.first), len(s.text))
	line := sort.SearchInts(starts, offset+1)
	before := func(at int) int { return s.characters[at/stride] + countCharacters(s.text[at-at%stride:at]) }
	return model.Pos{Line: line, Column: before(offset) - before(starts[line-1]) + 1, Byte: offset}
}

func (s *source) span(start, end int) model.Range {
	return model.Range{File: s.name, Start: s.pos(start), End: s.pos(end)}
}

// line returns the offsets of a line, counted from 1, without its line break.
func (s *source) line(number int) (start, end int) {
	starts := s.lines()
	number = min(max(number, 1), len(starts))
	start, end = starts[number-1], len(s.text)
	if number < len(starts) {
		end = starts[number]
	}
	return start, start + len(bytes.TrimRight(s.text[start:end], "\r\n"))
}
