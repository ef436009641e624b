package lsp_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dpflow/dpflow/compiler/rules"
	"github.com/dpflow/dpflow/internal/analysis"
)

// TestTypingEachExample relies on the editor, which fails at any error or logged fault.
func TestTypingEachExample(t *testing.T) {
	examples, _ := filepath.Glob("../examples/*/*.dpf")
	if len(examples) == 0 {
		t.Fatal("there are no examples")
	}
	for _, path := range examples {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			e, name := newEditor(t, everything), filepath.Base(path)
			if err := os.CopyFS(e.dir, os.DirFS(filepath.Dir(path))); err != nil {
				t.Fatal(err)
			}
			_, text := e.file(e.uri(name))
			e.open(name, "")
			for at, character := range text {
				e.edit(name, at, at, string(character))
				params := e.at(name, len(e.texts[name]))
				e.call("textDocument/completion", params, nil)
				e.call("textDocument/hover", params, nil)
			}
			if found := e.diagnostics(name); len(found) > 0 {
				t.Errorf("the whole example has the findings %+v", found)
			}
		})
	}
}

// TestEachRule holds the server to what check finds, and tries every fix on offer.
func TestEachRule(t *testing.T) {
	e := newEditor(t, everything)
	var refused []string
	for _, rule := range rules.All() {
		name := rule.ID + ".dpf"
		e.write(name, rule.Wrong())
		e.open(name, rule.Wrong())
		found := e.diagnostics(name)
		want := analysis.Each([]string{filepath.ToSlash(filepath.Join(e.dir, name))}, analysis.Options{}, analysis.Check)[0].Diagnostics
		if len(found) != len(want) {
			t.Fatalf("%s: the server finds %+v, and check %v", rule.ID, found, want)
		}
		i := slices.IndexFunc(found, func(d diagnostic) bool { return d.Code == rule.ID })
		if i < 0 || found[i].Message != want[i].Text() || offsetOf(rule.Wrong(), found[i].Range.Start) != want[i].Range.Start.Byte {
			t.Fatalf("%s: the server finds %+v, and check %v", rule.ID, found, want)
		}
		var actions []action
		e.call("textDocument/codeAction", e.at(name, want[i].Range.Start.Byte), &actions)
		for _, fix := range want[i].Fixes {
			if !slices.ContainsFunc(actions, func(a action) bool { return a.Title == fix.Title }) {
				t.Errorf("%s: %q is not offered", rule.ID, fix.Title)
			}
		}
		allow := slices.IndexFunc(actions, func(a action) bool { return strings.HasPrefix(a.Title, "Allow "+rule.ID) })
		if allow < 0 {
			refused = append(refused, rule.ID)
			continue
		}
		e.edit(name, 0, len(rule.Wrong()), e.edited(actions[allow].Edit)[name])
		if left := e.diagnostics(name); len(left) >= len(found) {
			t.Errorf("%s: allowed, it still has %+v:\n%s", rule.ID, left, e.texts[name])
		}
		e.notify("textDocument/didClose", e.at(name, 0))
	}
	// A few findings are of the text itself, or leave no plan.
	if !slices.Contains(refused, "step-cycle") || len(refused) > len(rules.All())/5 {
		t.Errorf("allow is not offered for %v", refused)
	}
}

// FuzzEdits makes any edit to any text, and then asks everything, there and nearby.
func FuzzEdits(f *testing.F) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for i, path := range archives {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for j, file := range strings.Split(string(data), " --\n")[1:] {
			text, _, _ := strings.Cut(file, "\n-- ")
			for k, inserted := range []string{"", "\"${", "\r\n😀", "}", "[for a in ", "<<E\n", "/*"} {
				f.Add(text, uint8(3*k+j), uint8(7*i+k), uint8(3*k+j+i%2), uint8(20), inserted)
			}
		}
	}
	f.Add("\ufeffjob \"\" \"\" {\r\n dynamic {\r\n content {\r\n a = .", uint8(3), uint8(9), uint8(0), uint8(0), "\r")
	f.Fuzz(func(t *testing.T, text string, line, character, endLine, endCharacter uint8, inserted string) {
		text, inserted = strings.ToValidUTF8(text, "é"), strings.ToValidUTF8(inserted, "😀") // JSON holds nothing else
		e := newEditor(t, everything)
		e.write("platform.dpf", library)
		e.open("a.dpf", text)
		at := extent{position{int(line), int(character)}, position{int(endLine), int(endCharacter)}}
		e.change("a.dpf", object{"range": at, "text": inserted})
		for _, d := range e.diagnostics("a.dpf") {
			if d.Code == "internal" {
				t.Fatal(d.Message)
			}
		}
		params := e.at("a.dpf", 0)
		params["range"], params["newName"] = at, "renamed"
		for method := range strings.FieldsSeq("documentSymbol formatting foldingRange semanticTokens/full semanticTokens/range inlayHint codeAction") {
			e.call("textDocument/"+method, params, nil)
		}
		for _, params["position"] = range []position{at.Start, at.End, {at.Start.Line, at.Start.Character + len(inserted)}} {
			for method := range strings.FieldsSeq("completion signatureHelp hover definition references documentHighlight") {
				e.call("textDocument/"+method, params, nil)
			}
			_ = e.try("textDocument/rename", params, nil) // it may refuse, and a fault is logged
		}
	})
}
