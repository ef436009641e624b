package compiler

import (
	"fmt"

	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/dpflow/dpflow/compiler/internal/mapping"
	"github.com/dpflow/dpflow/compiler/internal/tune"
	"github.com/dpflow/dpflow/internal/apipath"
	"github.com/dpflow/dpflow/model"
)

func (p *pipeline) lowerTemplate(s *stage) {
	template := &dataprocpb.WorkflowTemplate{
		Id: s.ID, Placement: proto.CloneOf(s.compute.placement), Jobs: make([]*dataprocpb.OrderedJob, len(s.steps)),
	}
	by := &author{pipeline: p.model, compute: s.compute, jobs: make([]*model.Job, len(s.steps))}
	for i, index := range s.steps {
		template.Jobs[i], by.jobs[i] = p.orderedJob(&p.steps[index]), p.steps[index].job
	}
	p.lower(p.block.at(), p.block.value, template)
	switch api := p.model.API; {
	case len(api.GetJobs()) > 0:
		p.setTwice(p.block.at(), apipath.Path{}.Field("jobs"))
	case len(api.GetParameters()) > 0:
		p.setTwice(p.block.at(), apipath.Path{}.Field("parameters"))
	default:
		p.mergeAPI(p.block.at(), template, api)
	}
	s.Template, p.trail[template] = template, by
}

func (p *pipeline) orderedJob(s *step) *dataprocpb.OrderedJob {
	block, on := p.source(s), s.stage.compute
	job := &dataprocpb.OrderedJob{StepId: s.id, PrerequisiteStepIds: p.stepIDs(s.after, s.stage)}
	workload := workloadOf(job, s.kind.Template)
	p.lower(block.at(), s.spec, workload)
	p.lower(block.at(), block.value, workload)
	p.lower(block.at(), block.value, job)
	if len(s.job.LogLevels) > 0 && !mapping.For(block.value, workload).Binds("log_levels") {
		p.report(block.at("log_levels"), finding{
			rule: "compute-mismatch", message: fmt.Sprintf("%s sets log_levels, which the service has no field for in a %s job", block, s.kind.Name),
			help: "Set the engine's own logging properties on the cluster instead.",
		})
	}
	if len(s.job.API.GetPrerequisiteStepIds()) > 0 {
		p.setTwice(block.at(), apipath.Path{}.Field("prerequisite_step_ids"))
	}
	p.mergeAPI(block.at(), job, s.job.API)
	p.refuseOtherAPI(s, s.job.BatchAPI, "a Batch")
	if p.tunable(s) {
		properties := workload.ProtoReflect().Mutable(workload.ProtoReflect().Descriptor().Fields().ByName("properties")).Map()
		written := map[string]string{}
		for key, value := range properties.Range {
			written[key.String()] = value.String()
		}
		added, err := tune.Cluster(*s.job.Tune, isPython(s), on.config, written)
		for key, value := range p.tuned(s, added, err) {
			properties.Set(protoreflect.ValueOfString(key).MapKey(), protoreflect.ValueOfString(value))
		}
	}
	return job
}

// workloadOf returns the message for the job's kind, within an OrderedJob or a Batch.
func workloadOf(job proto.Message, field protoreflect.Name) proto.Message {
	message := job.ProtoReflect()
	return message.Mutable(message.Descriptor().Fields().ByName(field)).Message().Interface()
}

// refuseOtherAPI reports API fields that are meant for the other kind of compute.
func (p *pipeline) refuseOtherAPI(s *step, api proto.Message, what string) {
	if api.ProtoReflect().IsValid() {
		p.report(p.source(s).at("api"), finding{
			rule: "compute-mismatch", message: fmt.Sprintf("%s sets fields of %s, but runs on %s", p.source(s), what, s.stage.compute.source),
		})
	}
}

// tunable reports whether the job asks for tuning that can be done.
func (p *pipeline) tunable(s *step) bool {
	if s.job.Tune != nil && s.kind.Batch == "" {
		p.report(p.source(s).at("tune"), finding{
			rule: "compute-mismatch", message: fmt.Sprintf("%s has tune, which sizes Spark, but is a %s job", p.source(s), s.kind.Name), help: "Remove tune.",
		})
		return false
	}
	return s.job.Tune != nil && len(mapping.Validate(reflectOf(s.job.Tune))) == 0
}

func (p *pipeline) tuned(s *step, added map[string]string, err error) map[string]string {
	if err != nil {
		p.report(p.source(s).at("tune"), finding{rule: "value", message: fmt.Sprintf("%s cannot be tuned for %s: %v", p.source(s), s.stage.compute.source, err)})
	}
	s.tuned = added
	return added
}

func isPython(s *step) bool {
	return s.kind.Name == "pyspark" || s.kind.Name == "notebook"
}
