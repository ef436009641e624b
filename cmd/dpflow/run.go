package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dpflow/dpflow/sdk/client"
)

// work is a run or a backfill.
type work interface {
	ID() string
	Wait(context.Context) error
	Cancel(context.Context) error
}

func newRun(s *shared) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [FILE]",
		Short: "Run a pipeline to its end",
		Long: `Runs a pipeline to its end, with no deploy of its templates. Progress goes to
standard error and the drivers' output to standard output. Only success exits 0.

A run is known by its id. The same --id attaches to it, from any machine, and
starts no step twice. --resume starts the steps that have not succeeded, with
the run's own date and params.

Ctrl-C cancels the run and waits until its clusters are gone. A second Ctrl-C
stops waiting.`,
		Example: `  dpflow run etl.dpf --local
  dpflow run etl.dpf --env prod --id sales-2027-01-31 --date 2027-01-31 --param table=orders
  dpflow run etl.dpf --env prod --resume sales-2027-01-31
  dpflow run etl.dpf --date 2027-01-01..2027-01-31 --parallel 4`,
		Args: cobra.MaximumNArgs(1),
	}
	service := s.serviceFlags(cmd).localFlags(cmd, "run on this machine, with its own Spark")
	var options client.BackfillOptions
	flags := cmd.Flags()
	flags.Var((*pairs)(&options.Params), "param", "set a param (repeatable)")
	flags.StringVar(&options.Date, "date", "", "run.date, as a YYYY-MM-DD `day` (default today), or FIRST..LAST for a backfill")
	flags.IntVar(&options.Parallel, "parallel", 1, "the most days of a backfill that run at once")
	flags.StringSliceVar(&options.Only, "only", nil, "run only this `step`, or job with for_each (repeatable)")
	flags.StringSliceVar(&options.Skip, "skip", nil, "leave out this `step`, or job with for_each (repeatable)")
	flags.StringVar(&options.ID, "id", "", "name the `run`, or attach to the one of this name")
	resume := flags.String("resume", "", "finish this failed or cancelled `run`")
	quiet := flags.BoolP("quiet", "q", false, "leave out the drivers' output")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var backfill bool
		options.First, options.Last, backfill = strings.Cut(options.Date, "..")
		options.Resume, options.Output = flags.Changed("resume"), !*quiet
		switch {
		case options.Resume && options.ID != "" && options.ID != *resume:
			return usagef("--id and --resume name different runs")
		case options.Parallel < 1 || flags.Changed("parallel") && !backfill:
			return usagef("--parallel takes 1 or more, and needs --date FIRST..LAST")
		}
		options.ID = cmp.Or(*resume, options.ID)
		result, err := service.compileForRuns(cmd, paths)
		if err != nil {
			return err
		}
		pipeline, err := onlyPipeline(result.Plan)
		if err != nil {
			return err
		}
		steps, err := client.ChosenSteps(result.Plan, options.RunOptions)
		if err != nil {
			return err
		}
		service.owner = client.FileOwner(cmd.Context(), result.Name, result.Plan.Env.Name)
		return service.withClient(cmd, result.Plan.Env, steps, func(c *client.Client) error {
			show := newProgress(cmd, pipeline, backfill, service.whereFlags(result.Plan.Env))
			options.OnEvent, options.OnDay = show.event, show.day
			return service.supervise(cmd.Context(), show, func(ctx context.Context) (work, error) {
				if backfill {
					return c.Backfill(ctx, result.Plan, options)
				}
				return c.Start(ctx, result.Plan, options.RunOptions)
			})
		})
	}
	return cmd
}

// supervise starts work and waits for it. The first interrupt cancels it, and
// the second leaves it.
func (s *service) supervise(ctx context.Context, show *progress, start func(context.Context) (work, error)) error {
	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	if s.local && !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(interrupts, syscall.SIGHUP)
	}
	// A reader that goes away, such as head, must not end the run half way.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	defer signal.Stop(interrupts)
	wanted, cancel := context.WithCancel(ctx)
	defer cancel()
	attached, detach := context.WithCancel(ctx)
	defer detach()
	go func() {
		for _, act := range []context.CancelFunc{cancel, detach} {
			select {
			case <-interrupts:
				act()
			case <-attached.Done():
			}
		}
	}()

	started, err := start(wanted)
	switch {
	case err != nil && wanted.Err() != nil:
		return errors.New("interrupted before this command had started any step")
	case errors.Is(err, client.ErrNoRun):
		return fmt.Errorf("%w\nA backfill is resumed with its --date FIRST..LAST. If a run ended before the service had taken any of it, pass --id in place of --resume", err)
	case err != nil:
		return err
	}
	if err = started.Wait(wanted); errors.Is(err, context.Canceled) && wanted.Err() != nil {
		show.say("cancelling, and waiting for the work to stop; interrupt again to stop waiting")
		if err = started.Cancel(attached); err == nil {
			err = started.Wait(ctx)
		}
	}
	return show.result(started.ID(), err, s.local)
}
