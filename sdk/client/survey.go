package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"
	"google.golang.org/grpc/codes"

	"github.com/dpflow/dpflow/compiler/plan"
)

// A survey sets what a plan declares beside what the region holds, and gathers
// the changes between them.
type survey struct {
	owner   Owner
	options DeployOptions
	// origins are those that the owner is known to have deployed from.
	origins map[string]bool
	// marks are the ownership labels for a new object.
	marks     map[string]string
	policies  *stock[*dataprocpb.AutoscalingPolicy]
	clusters  *stock[*dataprocpb.Cluster]
	templates *stock[*dataprocpb.WorkflowTemplate]
	diff      Diff
}

// stock is the objects of one kind.
type stock[T object] struct {
	collection[T]
	declared []T
	// held is what the service holds, and after what it will, by id.
	held, after map[string]T
}

func (c *Client) survey(ctx context.Context, p *plan.Plan, options DeployOptions) (*survey, error) {
	if c.owner.Name == "" {
		return nil, errors.New("the client needs an Owner to deploy or destroy")
	}
	if err := c.checkPlace(p); err != nil {
		return nil, err
	}
	var templates []*dataprocpb.WorkflowTemplate
	for _, pipeline := range p.Pipelines {
		for _, stage := range pipeline.Stages {
			if stage.Template != nil {
				templates = append(templates, stage.Template)
			}
		}
	}
	s := &survey{owner: c.owner, options: options, origins: map[string]bool{}, marks: c.owner.labels()}
	var err error
	if s.templates, err = takeStock(ctx, s, c.templateCollection(), templates); err != nil {
		return nil, err
	}
	if s.clusters, err = takeStock(ctx, s, c.clusterCollection(), p.Clusters); err != nil {
		return nil, err
	}
	// A policy may be declared by many files, so it says nothing of this one.
	linked := maps.Clone(s.origins)
	if s.policies, err = takeStock(ctx, s, c.policyCollection(), p.Autoscaling); err != nil {
		return nil, err
	}
	s.origins = linked
	// New objects join those that are there, wherever this copy of the file is.
	if len(linked) > 0 && c.owner.Origin != "" && !linked[s.marks[labelOrigin]] {
		s.marks[labelOrigin] = slices.Max(slices.Collect(maps.Keys(linked)))
	}
	s.origins[c.owner.labels()[labelOrigin]] = true
	return s, nil
}

func takeStock[T object](ctx context.Context, s *survey, kind collection[T], declared []T) (*stock[T], error) {
	all, err := kind.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing each %s: %w", kind.kind, err)
	}
	st := &stock[T]{collection: kind, declared: declared, held: map[string]T{}}
	for _, held := range all {
		st.held[kind.id(held)] = held
	}
	st.after = maps.Clone(st.held)
	for _, want := range declared {
		if labels := st.held[kind.id(want)].GetLabels(); s.owner.owns(labels) {
			s.origins[labels[labelOrigin]] = true
		}
	}
	return st, nil
}

func (s *survey) note(format string, args ...any) {
	s.diff.Notes = append(s.diff.Notes, fmt.Sprintf(format, args...))
}

// whose says, after an object's name, who owns it.
func whose(labels map[string]string, owner Owner) string {
	switch name := labels[labelOwner]; name {
	case "":
		return "was not deployed by dpflow"
	case labelValue(owner.Name):
		return "belongs to " + name + " in another folder of the repository"
	default:
		return "belongs to " + name
	}
}

// converge adds the changes that bring each declared object into being.
func (st *stock[T]) converge(s *survey) error {
	var failures []error
	for _, declared := range st.declared {
		id := st.id(declared)
		held, exists := st.held[id]
		owned, marks := s.owner.owns(held.GetLabels()), s.marks
		if owned {
			marks = ownership(held.GetLabels())
		}
		want := st.labelled(declared, marks)
		if has := st.labelCount(declared); st.labelCount(want) > mostLabels {
			failures = append(failures, tooManyLabels(string(st.kind)+" "+id, has, st.labelCount(want)-has))
		}
		st.after[id] = want
		if !exists {
			s.diff.Changes = append(s.diff.Changes, st.creation(want))
			continue
		}
		change := st.revision(want, held)
		// Files may share a policy for as long as they agree on it.
		shared := !owned && st.kind == Policy && len(change.Fields) == 0 && (!s.options.Adopt || held.GetLabels()[labelOwner] != "")
		switch {
		case shared, owned && len(change.Fields) == 0 && change.Note == "" && change.Err == nil:
			continue
		case !owned && s.options.Adopt:
			change.Note = "adopted; it " + whose(held.GetLabels(), s.owner)
		case !owned:
			change.Err = fmt.Errorf("%s %s %w: it %s, and this is %s", st.kind, id, ErrNotOwned, whose(held.GetLabels(), s.owner), labelValue(s.owner.Name))
		}
		s.diff.Changes = append(s.diff.Changes, change)
	}
	return errors.Join(failures...)
}

// doomed returns the owner's objects that are to go: the declared ones, the
// undeclared ones, or both. It notes those that might have been and are not.
func (st *stock[T]) doomed(s *survey, declared, undeclared bool) (doomed []T) {
	inPlan := map[string]bool{}
	for _, want := range st.declared {
		inPlan[st.id(want)] = true
	}
	for _, id := range slices.Sorted(maps.Keys(st.held)) {
		labels := st.held[id].GetLabels()
		// The cluster of a stored template's run inherits the template's labels.
		owned := s.owner.owns(labels) && labels[labelWorkflow] == ""
		switch {
		case inPlan[id] && declared && !owned:
			s.note("%s %s is left alone: it %s", st.kind, id, whose(labels, s.owner))
		case !owned, inPlan[id] && !declared, !inPlan[id] && s.options.Partial:
		case !inPlan[id] && s.owner.Origin != "" && !s.origins[labels[labelOrigin]]:
			s.note("%s %s is left alone: it may be from another file of the same name; if not, --owner %s includes it", st.kind, id, labels[labelOwner])
		case !inPlan[id] && !undeclared:
			s.note("%s %s is no longer declared; deploy --prune deletes it", st.kind, id)
		default:
			doomed = append(doomed, st.held[id])
		}
	}
	return doomed
}

func (st *stock[T]) remove(s *survey, declared, undeclared bool) {
	for _, held := range st.doomed(s, declared, undeclared) {
		st.delete(s, held)
	}
}

func (st *stock[T]) delete(s *survey, held T) {
	delete(st.after, st.id(held))
	s.diff.Changes = append(s.diff.Changes, Change{Action: Delete, Kind: st.kind, Name: st.id(held), apply: func(ctx context.Context) error {
		if err := st.collection.delete(ctx, held); code(err) != codes.NotFound {
			return err
		}
		return nil
	}})
}

// remove adds the deletions, users before what they use. A policy that
// something else still uses passes to that thing's owner, who can then change
// it and, in the end, delete it.
func (s *survey) remove(declared, undeclared bool) {
	s.templates.remove(s, declared, undeclared)
	s.clusters.remove(s, declared, undeclared)
	for _, policy := range s.policies.doomed(s, declared, undeclared) {
		user, labels := s.userOf(policy.GetId())
		switch {
		case user == "":
			s.policies.delete(s, policy)
		case labels[labelOwner] == "" || s.owner.owns(labels):
			s.note("%s %s is kept: %s uses it", Policy, policy.GetId(), user)
		default:
			change := s.policies.revision(s.policies.labelled(policy, ownership(labels)), policy)
			change.Note = "kept, and passed to " + labels[labelOwner] + ", whose " + user + " uses it"
			s.diff.Changes = append(s.diff.Changes, change)
		}
	}
}

// userOf returns something that will still use a policy, and its labels. One
// with an owner comes before one without.
func (s *survey) userOf(policy string) (user string, labels map[string]string) {
	consider := func(kind Kind, id string, config *dataprocpb.ClusterConfig, its map[string]string) {
		if path.Base(config.GetAutoscalingConfig().GetPolicyUri()) == policy && labels[labelOwner] == "" {
			user, labels = string(kind)+" "+id, its
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.templates.after)) {
		template := s.templates.after[id]
		consider(Template, id, template.GetPlacement().GetManagedCluster().GetConfig(), template.GetLabels())
	}
	for _, id := range slices.Sorted(maps.Keys(s.clusters.after)) {
		consider(Cluster, id, s.clusters.after[id].GetConfig(), s.clusters.after[id].GetLabels())
	}
	return user, labels
}
