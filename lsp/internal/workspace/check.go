package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"github.com/dpflow/dpflow/internal/analysis"
	"github.com/dpflow/dpflow/model"
)

// Check is the analysis of one open document in one snapshot.
type Check struct {
	// Cancel ends the analysis early, after which it has no result.
	Cancel context.CancelFunc

	snapshot Snapshot
	// used holds the name of each file or folder that was looked for.
	used sync.Map
	// done is closed once result and findings are set.
	done     chan struct{}
	result   *analysis.Result
	findings model.Diagnostics
}

// StartCheck analyses a document in the background, between calls of before and
// finished. It first ends the check that it replaces, which may be nil.
func (s Snapshot) StartCheck(name string, replaced *Check, before, finished func()) *Check {
	ctx, cancel := context.WithCancel(context.Background())
	c, turn := &Check{Cancel: cancel, snapshot: s, done: make(chan struct{})}, make(chan struct{})
	if replaced != nil {
		replaced.Cancel()
		turn = replaced.done
	} else {
		close(turn)
	}
	go func() {
		if <-turn; ctx.Err() == nil {
			before()
		}
		if ctx.Err() == nil {
			c.run(ctx, name)
		}
		close(c.done)
		finished()
	}()
	return c
}

func (c *Check) run(ctx context.Context, name string) {
	defer func() {
		if fault := recover(); fault != nil {
			c.findings = model.Diagnostics{{
				Severity: model.Error, Rule: "internal", Range: model.Range{File: name},
				Message: fmt.Sprintf("dpflow failed while checking this file: %v", fault), Help: "This is a fault in dpflow, not in the file.",
			}}
		}
	}()
	if result := analysis.Check(recorder{c}, name, c.snapshot.Options(ctx)); ctx.Err() == nil {
		c.result, c.findings = result, result.Diagnostics
	}
}

// Finished reports whether the analysis is over.
func (c *Check) Finished() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// Result waits for the analysis. It is nil if that or ctx was cancelled.
func (c *Check) Result(ctx context.Context) *analysis.Result {
	select {
	case <-c.done:
		return c.result
	case <-ctx.Done():
		return nil
	}
}

// Findings returns those of a finished check.
func (c *Check) Findings() model.Diagnostics { return c.findings }

// Document returns a file as a finished check saw it.
func (c *Check) Document(name string) *Document {
	if open := c.snapshot.Documents[name]; open != nil || c.result == nil {
		return c.snapshot.Document(name, nil)
	}
	return c.snapshot.Document(name, c.result.Source(name))
}

// Uses reports whether an edit to a file could change the result.
func (c *Check) Uses(name string) bool { return !c.Finished() || c.HasRead(name) }

// HasRead reports whether the check has looked for a file, or in a folder that holds it.
func (c *Check) HasRead(name string) bool {
	for previous := ""; name != previous; previous, name = name, path.Dir(name) {
		if _, used := c.used.Load(name); used {
			return true
		}
	}
	return false
}

// recorder is the snapshot's files, with a note of each that is asked for.
type recorder struct{ *Check }

func (r recorder) Open(name string) (fs.File, error) {
	r.used.Store(name, true)
	return r.snapshot.Open(name)
}

func (r recorder) Stat(name string) (fs.FileInfo, error) {
	r.used.Store(name, true)
	return r.snapshot.Stat(name)
}
