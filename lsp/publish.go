package lsp

import (
	"context"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/dpflow/dpflow/lsp/internal/feature"
	"github.com/dpflow/dpflow/lsp/internal/workspace"
	"github.com/dpflow/dpflow/model"
)

// A file's findings come from its own check and from those of the open files
// that import it, and the editor takes them as one list. So a file is published
// only when every check that has a say in it is the newest and has finished.

// publisher remembers what the editor has been told.
type publisher struct {
	// seen holds what the last finished check of each open document said.
	seen map[string]verdict
	// due holds the files whose findings may have changed since they were sent.
	due map[string]*workspace.Document
}

// verdict is the findings of one check, by the file that they are in.
type verdict struct {
	check    *workspace.Check
	findings map[string]model.Diagnostics
}

func (s *server) wakePublisher() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// publish writes without the lock, so that an editor that is slow to read can still write.
func (s *server) publish(ctx context.Context) {
	p := publisher{map[string]verdict{}, map[string]*workspace.Document{}}
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		s.mu.Lock()
		view, now := s.view(ctx), s.phase
		refresh := s.hintsStale && s.client.Workspace.InlayHint.RefreshSupport
		s.hintsStale = false
		s.mu.Unlock()
		if now != running {
			continue
		}
		p.gather(view.Checks)
		for _, name := range slices.Sorted(maps.Keys(p.due)) {
			if params, sources := p.list(view, name); params != nil && s.areNewest(name, view.Checks[name], sources) {
				delete(p.due, name)
				_ = s.conn.Notify(ctx, protocol.MethodTextDocumentPublishDiagnostics, params) // a failure ends the connection
			}
		}
		if refresh {
			go s.conn.Call(ctx, protocol.MethodWorkspaceInlayHintRefresh, nil, nil) //nolint:errcheck // old hints go with the next edit
		}
	}
}

// areNewest reports whether no edit has come since a file's findings were gathered.
func (s *server) areNewest(name string, own *workspace.Check, sources map[string]*workspace.Check) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for root, check := range sources {
		if s.checks[root] != check {
			return false
		}
	}
	return s.checks[name] == own && s.phase == running
}

// gather takes in the checks that have finished, and forgets those of closed documents.
func (p *publisher) gather(checks map[string]*workspace.Check) {
	for root, old := range p.seen {
		if check := checks[root]; check == nil || check != old.check && check.Finished() {
			p.markDue(old)
			delete(p.seen, root)
		}
	}
	for root, check := range checks {
		if _, known := p.seen[root]; known || !check.Finished() {
			continue
		}
		v := verdict{check, map[string]model.Diagnostics{root: nil}}
		for _, d := range check.Findings() {
			name := feature.FileOf(d, root)
			v.findings[name] = append(v.findings[name], d)
		}
		p.seen[root] = v
		p.markDue(v)
	}
}

func (p *publisher) markDue(v verdict) {
	for name := range v.findings {
		p.due[name] = v.check.Document(name)
	}
}

// list returns a file's findings and the checks that they come from, or nil if
// one of those is under way.
func (p *publisher) list(view feature.View, name string) (*protocol.PublishDiagnosticsParams, map[string]*workspace.Check) {
	if view.Checks[name] != p.seen[name].check {
		return nil, nil
	}
	params := &protocol.PublishDiagnosticsParams{URI: p.due[name].URI, Diagnostics: []protocol.Diagnostic{}}
	if open := view.Documents[name]; open != nil {
		params.URI, params.Version = open.URI, protocol.NewOptional(*open.Version)
	}
	type identity struct {
		at            model.Range
		rule, message string
	}
	sources, listed := map[string]*workspace.Check{}, map[identity]bool{}
	for _, root := range slices.Sorted(maps.Keys(p.seen)) {
		v := p.seen[root]
		if len(v.findings[name]) == 0 {
			continue
		}
		if sources[root] = v.check; view.Checks[root] != v.check {
			return nil, nil
		}
		findings := view.Findings(v.check, root)
		for _, d := range v.findings[name] {
			if id := (identity{d.Range, d.Rule, d.Message}); !listed[id] {
				listed[id], params.Diagnostics = true, append(params.Diagnostics, findings.Diagnostic(d))
			}
		}
	}
	own := p.seen[name].findings
	for _, other := range slices.Sorted(maps.Keys(own)) {
		if other == name {
			continue
		}
		if pointer, hasErrors := view.Elsewhere(name, other, own[other]); hasErrors {
			params.Diagnostics = append(params.Diagnostics, pointer)
		}
	}
	return params, sources
}
