package feature

import (
	"flag"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.lsp.dev/protocol"

	"github.com/dpflow/dpflow/dsl"
	"github.com/dpflow/dpflow/internal/outline"
	"github.com/dpflow/dpflow/lsp/internal/workspace"
)

var rounds = flag.Int("rounds", 300, "how many damaged files to try")

// damaged returns text with a few stretches cut out, or replaced by pieces of the language.
func damaged(random *rand.Rand, text string) (_ string, last int) {
	pieces := strings.Split(`|"|{|}|[|]|(|)|${|%{|.|,|=|:|#|/*|*/|😀|<<E`+"\n|\n|\r\n|\nE\n|for a in |job |dynamic |content {|api {|self.|each.|null|\"\"| x {", "|")
	for range 1 + random.IntN(4) {
		last = random.IntN(len(text) + 1)
		end := min(len(text), last+[]int{0, 0, 1, 8, 40, 4000}[random.IntN(6)])
		text = strings.ToValidUTF8(text[:last]+pieces[random.IntN(len(pieces))]+text[end:], "")
	}
	return text, last
}

// TestDamagedFiles asks everything about broken text. Nothing may panic, the
// outline must nest, and each completion must replace text at the cursor.
func TestDamagedFiles(t *testing.T) {
	var sources []string
	view := View{Context: t.Context(), Snapshot: workspace.Snapshot{Cache: &dsl.Cache{}, Store: workspace.Store(t.TempDir())}}
	dir := filepath.ToSlash(t.TempDir())
	archives, _ := filepath.Glob("../../testdata/*.txtar")
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			lines := slices.DeleteFunc(strings.Split(string(file.Data), "\n"), func(line string) bool { return strings.Contains(line, "#@") })
			if sources = append(sources, strings.Join(lines, "\n")); file.Name == "platform.dpf" {
				view.Snapshot = view.With(dir+"/platform.dpf", workspace.NewDocument(dir+"/platform.dpf", "file:///platform.dpf", file.Data, nil))
			}
		}
	}
	random, text := rand.New(rand.NewPCG(1, 2)), ""
	defer func() {
		if fault := recover(); fault != nil || t.Failed() {
			t.Logf("the text is %q", text)
			if fault != nil {
				panic(fault)
			}
		}
	}()
	for range *rounds {
		var near int
		text, near = damaged(random, sources[random.IntN(len(sources))])
		document := workspace.NewDocument(dir+"/a.dpf", "file:///a.dpf", []byte(text), nil)
		view.Snapshot = view.With(document.Name, document)
		checkNesting(t, view.File(document).Outline().Root)
		askOfFile(view.File(document))
		for _, offset := range []int{near, near + 1, near + 2, near + 5, random.IntN(len(text) + 1), len(text)} {
			askAt(t, view.File(document), document.Position(document.Offset(document.Position(offset))))
		}
	}
}

func checkNesting(t *testing.T, n *outline.Node) {
	end := n.Value.Start
	for _, child := range n.Children {
		if child.Start < end || child.End > n.End || child.Key.End > child.End {
			t.Fatalf("%s at %v is out of place in %s at %v", child.Key.Text, child.Span, n.Key.Text, n.Span)
		}
		checkNesting(t, child)
		end = child.End
	}
}

func askOfFile(f *File) {
	all := f.Document.Range(f.Outline().Root.Span)
	_, _ = f.Symbols(nil)
	_, _ = f.Folds(nil)
	_, _ = f.Tokens(nil)
	_, _ = f.Format(nil)
	_, _ = f.Hints(&protocol.InlayHintParams{Range: all})
}

func askAt(t *testing.T, f *File, at protocol.Position) {
	place := protocol.TextDocumentPositionParams{Position: at}
	list, _ := f.Completion(&protocol.CompletionParams{TextDocumentPositionParams: place})
	for _, it := range list.Items {
		over := it.TextEdit.(*protocol.TextEdit).Range
		if over.Start.Line != at.Line || over.End.Line != at.Line || over.Start.Character > at.Character || over.End.Character < at.Character {
			t.Fatalf("at %v, %s replaces %v", at, it.Label, over)
		}
	}
	_, _ = f.Hover(&protocol.HoverParams{TextDocumentPositionParams: place})
	_, _ = f.SignatureHelp(&protocol.SignatureHelpParams{TextDocumentPositionParams: place})
	_, _ = f.Definition(&protocol.DefinitionParams{TextDocumentPositionParams: place})
	_, _ = f.Rename(&protocol.RenameParams{TextDocumentPositionParams: place, NewName: "renamed"})
}
