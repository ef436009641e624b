package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/sdk/client"
)

// progress prints the events of a run or a backfill, a line each, so that a
// terminal and a CI log show the same.
type progress struct {
	mu         sync.Mutex
	out, notes io.Writer
	began      time.Time
	// width is that of the longest step id.
	width    int
	backfill bool
	// where holds the flags that the suggested commands need.
	where string
}

func newProgress(cmd *cobra.Command, pipeline *plan.Pipeline, backfill bool, where string) *progress {
	p := &progress{out: cmd.OutOrStdout(), notes: cmd.ErrOrStderr(), began: time.Now(), backfill: backfill, where: where}
	for _, step := range pipeline.Steps {
		p.width = max(p.width, len(step.ID))
	}
	return p
}

func (p *progress) write(w io.Writer, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintln(w, text)
}

func (p *progress) say(text string) {
	p.write(p.notes, time.Now().Format(time.TimeOnly)+" "+text)
}

func (p *progress) event(event client.Event) {
	run, step := "", event.Step
	if p.backfill {
		run = event.Run + " "
	}
	name := fmt.Sprintf("%s%-*s", run, p.width, step.Name)
	switch {
	case event.Kind == client.Output:
		p.write(p.out, name+" | "+event.Text)
	case event.Kind == client.Started:
		p.say("run " + event.Run + ": " + event.Text)
	case event.Kind == client.Notice:
		p.say(run + event.Text)
	case step.State == client.Pending && step.Attempt > 1:
		p.say(fmt.Sprintf("%s  %s (attempt %d)", name, step.State, step.Attempt))
	case step.End.IsZero() || step.Start.IsZero():
		p.say(fmt.Sprintf("%s  %s", name, step.State))
	default:
		p.say(fmt.Sprintf("%s  %s after %s", name, step.State, elapsed(step.Start, step.End)))
	}
}

func (p *progress) day(run string, err error) {
	if err == nil {
		p.say("run " + run + " succeeded")
	} else {
		p.say("run " + run + " did not succeed")
	}
}

// result prints how the work ended and what can be done next.
func (p *progress) result(id string, err error, local bool) error {
	noun := "run"
	if p.backfill {
		noun = "backfill"
	}
	if err == nil {
		p.write(p.out, fmt.Sprintf("%s %s succeeded in %s", noun, id, elapsed(p.began, time.Now())))
		return nil
	}
	var text strings.Builder
	p.describe(&text, err)
	if detached := errors.Is(err, client.ErrDetached) || errors.Is(err, context.Canceled); detached && !local {
		fmt.Fprintf(&text, "The work may be going on. To attach again, run the same command with --id %s\n", id)
		if !p.backfill {
			fmt.Fprintf(&text, "To stop it: dpflow cancel %s %s\n", id, p.where)
		}
	} else {
		fmt.Fprintf(&text, "To finish the %s, run the same command with --resume %s\n", noun, id)
	}
	p.write(p.notes, strings.TrimSuffix(text.String(), "\n"))
	return errFailed
}

// describe writes err or, if it is a mere list of errors, each of those.
func (p *progress) describe(w io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		for _, part := range joined.Unwrap() {
			p.describe(w, part)
		}
		return
	}
	failure, ok := err.(*client.StepError) //nolint:errorlint // a wrapped one is part of a longer message
	if !ok {
		fmt.Fprintln(w, "error:", strings.TrimSuffix(err.Error(), ": "+context.Canceled.Error()))
		return
	}
	fmt.Fprintf(w, "error: step %s of run %s failed: %s\n", failure.Name, failure.Run, failure.Message)
	for line := range strings.Lines(failure.Diagnosis.String()) {
		fmt.Fprint(w, "  ", line)
	}
	if failure.LogURI != "" {
		fmt.Fprintf(w, "  output: %s\n  to read it: dpflow logs %s %s %s\n", failure.LogURI, failure.Run, failure.Name, p.where)
	}
}

func elapsed(start, end time.Time) time.Duration {
	if d := end.Sub(start); d < time.Minute {
		return d.Round(100 * time.Millisecond)
	}
	return end.Sub(start).Round(time.Second)
}
