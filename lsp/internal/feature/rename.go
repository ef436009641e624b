package feature

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/dpflow/dpflow/dsl"
	"github.com/dpflow/dpflow/internal/outline"
)

// PrepareRename answers textDocument/prepareRename.
func (f *File) PrepareRename(params *protocol.PrepareRenameParams) (*protocol.PrepareRenamePlaceholder, error) {
	mention, err := f.renameable(params.Position)
	if err != nil {
		return nil, err
	}
	return &protocol.PrepareRenamePlaceholder{Range: f.Document.Range(mention.Span), Placeholder: mention.Text}, nil
}

func (f *File) renameable(at protocol.Position) (outline.Mention, error) {
	mention, _ := f.mentionAt(f.cursor(at).Offset)
	switch {
	case len(mention.Targets) == 0:
		return mention, errors.New("there is nothing here that a file declares")
	case strings.HasPrefix(mention.Targets[0].File.Name, dsl.StdPrefix):
		return mention, fmt.Errorf("%s is part of std, which cannot be changed", mention.Text)
	}
	return mention, nil
}

// Rename answers textDocument/rename. It refuses where it might miss a use.
func (f *File) Rename(params *protocol.RenameParams) (*protocol.WorkspaceEdit, error) {
	mention, err := f.renameable(params.Position)
	if err != nil {
		return nil, err
	}
	all, documents := f.MentionsOf(mention.Text), f.documents()
	unread := f.Unread(mention.Text, mention.Targets[0].File.Name)
	for other := range f.others(mention) {
		all = append(all, other.MentionsOf(mention.Text)...)
		unread = cmp.Or(unread, other.Unread(mention.Text, mention.Targets[0].File.Name))
	}
	if unread.File != "" {
		return nil, fmt.Errorf("%s may use %s, but has a syntax error on line %d; mend that first", path.Base(unread.File), mention.Text, unread.Start.Line)
	}
	var change edits
	for _, use := range linked(mention, all) {
		if use.Declares {
			if err := f.CheckName(use.Targets[0], params.NewName); err != nil {
				return nil, err
			}
		}
		change.add(documents.of(use.File), use.Span, params.NewName)
	}
	return change.render(f.Client), nil
}
