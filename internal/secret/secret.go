// Package secret asks the built-in rules which values must never be shown or
// kept. It takes no notice of allow: accepting a secret in a file is no consent
// to its reaching a log or a label.
package secret

import (
	"strconv"

	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"
	"google.golang.org/protobuf/proto"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/compiler/rules"
	"github.com/dpflow/dpflow/internal/apipath"
	"github.com/dpflow/dpflow/model"
)

// In returns the strings in a template, a batch or a cluster that are or hold a
// secret. An object of another type has none.
func In(object proto.Message) map[string]bool {
	var p plan.Plan
	switch object := object.(type) {
	case *dataprocpb.WorkflowTemplate:
		p.Pipelines = []*plan.Pipeline{{Stages: []*plan.Stage{{Template: object}}}}
	case *dataprocpb.Batch:
		p.Pipelines = []*plan.Pipeline{{Stages: []*plan.Stage{{Batch: object}}}}
	case *dataprocpb.Cluster:
		p.Clusters = []*dataprocpb.Cluster{object}
	}
	if object == nil || !object.ProtoReflect().IsValid() {
		return nil
	}
	at, found := texts{apipath.NewResolver(object)}, map[string]bool{}
	for _, finding := range rules.Check(&p, at, nil) {
		if text, err := strconv.Unquote(finding.Field); err == nil && finding.Secret {
			found[text] = true
		}
	}
	return found
}

// Is reports whether a value is or holds a secret, when it goes by this name.
func Is(name, value string) bool {
	return In(&dataprocpb.WorkflowTemplate{Jobs: []*dataprocpb.OrderedJob{{JobType: &dataprocpb.OrderedJob_HiveJob{
		HiveJob: &dataprocpb.HiveJob{ScriptVariables: map[string]string{name: value}},
	}}}})[value]
}

// texts is a plan.Locator that names each field by its quoted text.
type texts struct{ *apipath.Resolver }

func (t texts) Locate(_ proto.Message, path apipath.Path) plan.Site {
	site := plan.Site{Place: model.Place{Written: true}}
	if target, err := t.Resolve(path); err == nil {
		site.Field = strconv.Quote(target.Text())
	}
	return site
}
