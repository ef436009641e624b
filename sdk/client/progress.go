package client

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dpflow/dpflow/compiler/plan"
)

func (r *Run) listen(options RunOptions) {
	if options.OnEvent == nil {
		return
	}
	r.speaking.Lock()
	defer r.speaking.Unlock()
	r.listeners = append(r.listeners, func(event Event) {
		if event.Kind != Output || options.Output {
			options.OnEvent(event)
		}
	})
	if options.Output {
		r.output.Store(true)
	}
}

func (r *Run) emit(event Event) {
	r.speaking.Lock()
	defer r.speaking.Unlock()
	event.Run = r.ID()
	for _, listener := range r.listeners {
		listener(event)
	}
}

func (r *Run) notice(format string, args ...any) {
	r.emit(Event{Kind: Notice, Text: fmt.Sprintf(format, args...)})
}

// observe takes in a sight of a launch, and tells of what has changed.
func (r *Run) observe(l *launch) {
	var events []Event
	r.mu.Lock()
	if old := r.launches[l.name]; l.phase != "" && (old == nil || old.phase != l.phase) {
		events = append(events, Event{Kind: Notice, Text: l.phase})
	}
	r.launches[l.name] = l
	for _, step := range l.steps {
		old := r.steps[step.Name]
		if old.State == Succeeded && step.State != Succeeded || old.Attempt > step.Attempt && step.State != Succeeded {
			continue
		}
		r.steps[step.Name] = step
		if old.State != step.State || old.Attempt != step.Attempt {
			events = append(events, Event{Kind: StepChanged, Step: step})
		}
	}
	r.mu.Unlock()
	for _, event := range events {
		r.emit(event)
	}
}

func (r *Run) launch(name string) *launch {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.launches[name]
}

// all returns the run's launches, oldest first.
func (r *Run) all() []*launch {
	r.mu.Lock()
	defer r.mu.Unlock()
	launches := slices.Collect(maps.Values(r.launches))
	sortLaunches(launches)
	return launches
}

// remaining returns a stage's chosen steps that have not succeeded.
func (r *Run) remaining(stage *plan.Stage) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.spec.steps[stage.ID]), func(id string) bool { return r.steps[id].State == Succeeded })
}

func (r *Run) remainingCount() (count int) {
	for _, stage := range r.spec.pipeline.Stages {
		count += len(r.remaining(stage))
	}
	return count
}

// wholeCount returns how many steps will have succeeded once the run has.
func (r *Run) wholeCount() int {
	count := r.remainingCount()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, step := range r.steps {
		if step.State == Succeeded {
			count++
		}
	}
	return count
}
