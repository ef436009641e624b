package feature

import (
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/dpflow/dpflow/compiler/rules"
	"github.com/dpflow/dpflow/dsl"
	"github.com/dpflow/dpflow/internal/analysis"
	"github.com/dpflow/dpflow/internal/outline"
	"github.com/dpflow/dpflow/internal/report"
	"github.com/dpflow/dpflow/model"
)

// ActionKinds lists the kinds of code action that Actions returns.
func ActionKinds() []protocol.CodeActionKind {
	return []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, protocol.CodeActionKindSourceFixAll, kindPreview}
}

const kindPreview protocol.CodeActionKind = "source.preview"

// Actions answers textDocument/codeAction.
func (f *File) Actions(params *protocol.CodeActionParams) ([]protocol.CodeAction, error) {
	result, err := f.result()
	if err != nil {
		return nil, err
	}
	actions := f.quickFixes(f.Document.Span(params.Range))
	if text, count := report.Apply(f.Document.Text, f.Document.Name, result.Diagnostics); count > 0 {
		var change edits
		change.add(f.Document, outline.Span{End: len(f.Document.Text)}, string(text))
		actions = append(actions, protocol.CodeAction{Title: "Make all the certain fixes", Kind: new(protocol.CodeActionKindSourceFixAll), Edit: change.render(f.Client)})
	}
	if f.Client.Window.ShowDocument.Support && result.HasOutput() {
		actions = append(actions, f.previewAction("Preview the compiled YAML", "yaml"), f.previewAction("Preview the graph", "text"))
	}
	return slices.DeleteFunc(actions, func(action protocol.CodeAction) bool {
		return len(params.Context.Only) > 0 && !slices.ContainsFunc(params.Context.Only, func(kind protocol.CodeActionKind) bool {
			return strings.HasPrefix(string(*action.Kind)+".", string(kind)+".")
		})
	}), nil
}

// quickFixes looks in every check, since a finding may come from a file that imports this one.
func (f *File) quickFixes(within outline.Span) []protocol.CodeAction {
	type identity struct {
		at    model.Range
		title string
	}
	actions, offered := []protocol.CodeAction{}, map[identity]bool{}
	for _, root := range slices.Sorted(maps.Keys(f.Checks)) {
		check := f.Checks[root]
		if !check.Uses(f.Document.Name) {
			continue
		}
		result, findings := check.Result(f.Context), f.Findings(check, root)
		if result == nil {
			continue
		}
		for _, d := range result.Diagnostics {
			if d.Range.File != f.Document.Name || !spanOf(d.Range).Meets(within) {
				continue
			}
			for _, fix := range slices.Concat(d.Fixes, f.allowFixes(d, result)) {
				if id := (identity{d.Range, fix.Title}); !offered[id] && !slices.ContainsFunc(fix.Edits, isInStd) {
					offered[id], actions = true, append(actions, f.quickFix(findings, d, fix))
				}
			}
		}
	}
	return actions
}

func isInStd(edit model.Edit) bool { return strings.HasPrefix(edit.Range.File, dsl.StdPrefix) }

func (f *File) quickFix(findings Findings, d model.Diagnostic, fix model.Fix) protocol.CodeAction {
	var change edits
	for _, edit := range fix.Edits {
		change.add(findings.document(edit.Range.File), spanOf(edit.Range), edit.Text)
	}
	action := protocol.CodeAction{
		Title: fix.Title, Kind: new(protocol.CodeActionKindQuickFix),
		Diagnostics: []protocol.Diagnostic{findings.Diagnostic(d)}, Edit: change.render(f.Client),
	}
	if len(d.Fixes) > 0 && d.Fixes[0].Title == fix.Title && f.Client.TextDocument.CodeAction.IsPreferredSupport {
		action.IsPreferred = new(true)
	}
	return action
}

// allowFixes returns the edit that accepts a finding, if allow can.
func (f *File) allowFixes(d model.Diagnostic, result *analysis.Result) []model.Fix {
	isRule := slices.ContainsFunc(rules.All(), func(rule rules.Rule) bool { return rule.ID == d.Rule })
	ofLoader := slices.ContainsFunc(result.File.Diagnostics, func(other model.Diagnostic) bool { return other.Rule == d.Rule })
	if ofLoader || !isRule && d.Severity == model.Error {
		return nil
	}
	// A value in a local is judged in the block that uses it.
	for _, place := range slices.Concat([]model.Related{{Range: d.Range}}, d.Related) {
		block := f.Outline().At(place.Range.Start.Byte).Owner()
		if place.Range.File != f.Document.Name || f.shapeOf(block).slot("allow").field == nil {
			continue
		}
		at, text := allowEdit(block, quote(d.Rule))
		edit := model.Edit{Range: model.Range{File: f.Document.Name, Start: model.Pos{Byte: at.Start}, End: model.Pos{Byte: at.End}}, Text: text}
		return []model.Fix{{Title: "Allow " + d.Rule + " in " + block.Key.Text + " " + quote(block.Name().Text), Edits: []model.Edit{edit}}}
	}
	return nil
}

// allowEdit adds an id to a block's allow, or else adds that as its first line.
func allowEdit(block *outline.Node, id string) (at outline.Span, text string) {
	file := block.File
	if allow := block.Child("allow"); allow != nil {
		value := strings.TrimSpace(file.Source(allow.Value))
		rest, isList := strings.CutPrefix(value, "[")
		switch inside := strings.TrimSpace(rest); {
		case !isList || strings.HasPrefix(inside, "for ") || !strings.HasSuffix(inside, "]"):
			return allow.Value, " concat(" + value + ", [" + id + "])"
		case inside == "]":
			return allow.Value, " [" + id + "]"
		}
		return allow.Value, " [" + id + ", " + rest
	}
	line := file.Source(outline.Span{Start: file.LineStart(block.Start), End: block.Start})
	indent := "\n" + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	text = indent + "  allow = [" + id + "]"
	body := file.Source(block.Value)
	if end := strings.IndexAny(body, "\r\n"); end >= 0 && (len(block.Children) == 0 || block.Children[0].Start > block.Value.Start+end) {
		if len(block.Children) > 0 {
			text += "\n"
		}
		return outline.Span{Start: block.Value.Start + end, End: block.Value.Start + end}, text
	}
	// A block on one line can hold only one attribute.
	if inside := strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(body, "{"), "}")); inside != "" {
		text += indent + "  " + inside
	}
	return block.Value, "{" + text + indent + "}"
}
