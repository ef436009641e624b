package client

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// LogOptions choose the output that Logs gives.
type LogOptions struct {
	// Step is the id of one step. The default is all, in the order they started.
	Step string
	// Attempt is one try of the run. The default is each step's latest.
	Attempt int
	// Follow goes on until the steps that have been sent to the service end.
	Follow bool
}

// Logs passes the driver output of a run to emit, as Output events. A Notice
// stands for a step that has none.
func (c *Client) Logs(ctx context.Context, run string, options LogOptions, emit func(Event)) error {
	launches, err := c.findRun(ctx, run)
	if err != nil {
		return err
	}
	source := map[string]*launch{}
	var names []string
	for _, l := range launches {
		for _, step := range l.steps {
			if options.Attempt != 0 && options.Attempt != step.Attempt || step.State == Skipped && source[step.Name] != nil {
				continue
			}
			if source[step.Name] == nil {
				names = append(names, step.Name)
			}
			source[step.Name] = l
		}
	}
	switch {
	case options.Attempt != 0 && len(names) == 0:
		return fmt.Errorf("run %s started nothing in attempt %d", run, options.Attempt)
	case options.Step != "" && source[options.Step] == nil:
		return unknownName("run "+run+" has started no step", options.Step, names)
	}
	for _, l := range launches {
		wanted := func(step Step) bool {
			return source[step.Name] == l && (options.Step == "" || options.Step == step.Name)
		}
		err := c.launchLogs(ctx, l, wanted, options.Follow, func(event Event) {
			event.Run = run
			emit(event)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) launchLogs(ctx context.Context, l *launch, wanted func(Step) bool, follow bool, emit func(Event)) error {
	output, poll := c.newRelay(emit), c.newPoller(l)
	poll.allJobs = true
	defer poll.close()
	for {
		steps := slices.DeleteFunc(slices.Clone(poll.launch.steps), func(step Step) bool { return !wanted(step) })
		if err := output.pass(ctx, steps); err != nil {
			return err
		}
		if follow && slices.ContainsFunc(steps, func(step Step) bool { return step.State.active() }) {
			if err := poll.next(ctx); err != nil {
				return err
			}
			continue
		}
		for _, step := range steps {
			if s := output.steps[step.Name]; s != nil && s.begun {
				s.lines.flush()
			} else {
				emit(Event{Kind: Notice, Text: strings.TrimSuffix(fmt.Sprintf("step %s has no output (%s): %s", step.Name, step.State, step.Message), ": ")})
			}
		}
		return nil
	}
}
