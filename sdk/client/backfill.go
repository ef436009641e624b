package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dpflow/dpflow/compiler/plan"
)

// mostDays is ten years, past which a range is surely a slip of the keyboard.
const mostDays = 3660

// BackfillOptions choose the days of a backfill.
type BackfillOptions struct {
	// RunOptions are those of each day's run, but for Date, which is ignored,
	// and ID, to which a hyphen and the day as YYYYMMDD are added. The same ID
	// attaches to the days that have run; Resume also retries those that failed.
	RunOptions
	// First and Last are the days to run, both included, as YYYY-MM-DD.
	First, Last string
	// Parallel is the most days that run at once. The default is 1.
	Parallel int
	// OnDay is told how each day's run ended, one day at a time.
	OnDay func(run string, err error)
}

// Backfill is the runs of a range of days. It is safe for concurrent use.
type Backfill struct {
	id     string
	cancel context.CancelFunc
	done   chan struct{}
	// failures are by day.
	failures []error
}

// Backfill runs a pipeline for each day of a range, in order. A day that fails
// does not stop the others, but after one that is cancelled no more start. Every
// day's inputs are checked before any starts.
func (c *Client) Backfill(ctx context.Context, p *plan.Plan, options BackfillOptions) (*Backfill, error) {
	pipeline, err := choosePipeline(p, options.Pipeline)
	if err != nil {
		return nil, err
	}
	days, err := daysFrom(options.First, options.Last)
	if err != nil {
		return nil, err
	}
	b := &Backfill{id: cmp.Or(options.ID, newID(pipeline.Name, "backfill")), done: make(chan struct{}), failures: make([]error, len(days))}
	var speaking sync.Mutex
	runs := make([]RunOptions, len(days))
	for i, day := range days {
		runs[i] = options.RunOptions
		runs[i].ID, runs[i].Date = b.id+"-"+strings.ReplaceAll(day, "-", ""), day
		if options.OnEvent != nil {
			runs[i].OnEvent = func(event Event) {
				speaking.Lock()
				defer speaking.Unlock()
				options.OnEvent(event)
			}
		}
	}
	if err := c.checkDays(ctx, p, pipeline, runs); err != nil {
		return nil, err
	}
	ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(b.done)
		defer b.cancel()
		var group sync.WaitGroup
		defer group.Wait()
		var cancelled atomic.Bool
		slots := make(chan struct{}, max(options.Parallel, 1))
		for i, day := range runs {
			if slots <- struct{}{}; ctx.Err() != nil || c.life.Err() != nil || cancelled.Load() {
				b.failures[i] = fmt.Errorf("the days from %s on were %w", day.Date, ErrCancelled)
				return
			}
			group.Go(func() {
				defer func() { <-slots }()
				if b.failures[i] = c.runDay(ctx, p, day); errors.Is(b.failures[i], ErrCancelled) {
					cancelled.Store(true)
				}
				if options.OnDay != nil {
					speaking.Lock()
					defer speaking.Unlock()
					options.OnDay(day.ID, b.failures[i])
				}
			})
		}
	}()
	return b, nil
}

// checkDays checks each day's inputs. A backfill that is taken up again gives
// the days still to start the params and steps of its first day.
func (c *Client) checkDays(ctx context.Context, p *plan.Plan, pipeline *plan.Pipeline, days []RunOptions) error {
	first := days[0]
	if err := errors.Join(c.checkPlace(p), checkRunID(first.ID)); err != nil {
		return err
	}
	launches, err := c.find(ctx, first.ID)
	if err != nil {
		return err
	}
	if first.Resume && len(launches) == 0 {
		return c.noRun(first.ID)
	}
	s, err := c.specFor(ctx, p, pipeline, first, launches)
	if err != nil {
		return err
	}
	// A value that is the first day's default may differ from day to day.
	first.Params = nil
	defaults := paramInputs(pipeline, first)
	params := map[string]string{}
	maps.Copy(params, days[0].Params)
	for name, value := range s.inputs.params() {
		if byDefault, ok := defaults[paramKey+name]; !ok || value != byDefault {
			params[name] = value
		}
	}
	for i := range days {
		days[i].Params, days[i].Only, days[i].Skip = params, strings.Fields(s.inputs[onlyKey]), strings.Fields(s.inputs[skipKey])
		if _, err := newSpec(p, pipeline, days[i], nil); err != nil {
			return fmt.Errorf("%s: %w", days[i].Date, err)
		}
	}
	return nil
}

// runDay runs one day to its end, and cancels it if ctx ends.
func (c *Client) runDay(ctx context.Context, p *plan.Plan, options RunOptions) error {
	run, err := c.start(ctx, p, options, false)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("run %s was %w", options.ID, ErrCancelled)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", options.Date, err)
	}
	defer context.AfterFunc(ctx, run.requestStop)()
	return run.Wait(context.WithoutCancel(ctx))
}

func daysFrom(first, last string) ([]string, error) {
	from, fromErr := time.Parse(time.DateOnly, first)
	to, toErr := time.Parse(time.DateOnly, last)
	switch {
	case fromErr != nil || toErr != nil:
		return nil, inputErrorf("%q and %q must both be days written as YYYY-MM-DD", first, last)
	case to.Before(from):
		return nil, inputErrorf("the last day, %s, is before the first, %s", last, first)
	case to.After(from.AddDate(0, 0, mostDays-1)):
		return nil, inputErrorf("%s to %s is past the limit of %d days in one backfill", first, last, mostDays)
	}
	var days []string
	for day := from; !day.After(to); day = day.AddDate(0, 0, 1) {
		days = append(days, day.Format(time.DateOnly))
	}
	return days, nil
}

// ID returns what the ids of the days' runs start with.
func (b *Backfill) ID() string { return b.id }

// Wait returns when every day has ended, with the errors of those that did not
// succeed. ctx ends only the wait.
func (b *Backfill) Wait(ctx context.Context) error {
	select {
	case <-b.done:
		return errors.Join(b.failures...)
	case <-ctx.Done():
		return fmt.Errorf("backfill %s is still going: %w", b.id, ctx.Err())
	}
}

// Cancel is Run.Cancel for the days under way, and starts no more.
func (b *Backfill) Cancel(ctx context.Context) error {
	b.cancel()
	return cancelResult(b.Wait(ctx), b.done)
}
