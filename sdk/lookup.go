package sdk

import (
	"github.com/dpflow/dpflow/dsl"
	"github.com/dpflow/dpflow/model"
)

// Lookup returns a top-level block of the file, as the caller's own copy. The
// name may start with an import's name, or with std, as in "std.spot_etl".
func Lookup[T dsl.Block](f *File, name string) (*T, error) {
	return dsl.Lookup[T](f.loaded, name)
}

func orNil[T dsl.Block](f *File, name string) *T {
	block, _ := Lookup[T](f, name)
	return block
}

// Cluster is Lookup for a cluster. It returns nil where that fails, which a
// compile then reports.
func (f *File) Cluster(name string) *model.Cluster { return orNil[model.Cluster](f, name) }

// Selector is Cluster for a selector.
func (f *File) Selector(name string) *model.Selector { return orNil[model.Selector](f, name) }

// Serverless is Cluster for a serverless block.
func (f *File) Serverless(name string) *model.Serverless { return orNil[model.Serverless](f, name) }

// Autoscaling is Cluster for an autoscaling policy.
func (f *File) Autoscaling(name string) *model.Autoscaling { return orNil[model.Autoscaling](f, name) }
