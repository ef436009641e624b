package model

import (
	"time"

	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"
)

// Scaling is a cluster's autoscaling policy: an *Autoscaling, which is
// compiled with the cluster, or an ExistingPolicy.
type Scaling interface{ scaling() }

// ExistingPolicy is the id or full name of a policy that is managed elsewhere.
type ExistingPolicy string

func (*Autoscaling) scaling()   {}
func (ExistingPolicy) scaling() {}

// Autoscaling is an autoscaling policy.
type Autoscaling struct {
	Name string `dpf:",label"`
	// ID is the policy's id in the API. The default is the block's name.
	ID string `dpf:"name,own"`
	// Cooldown is the time between scaling decisions, 2 minutes to a day.
	Cooldown time.Duration `dpf:"cooldown" api:"basic_algorithm.cooldown_period"`
	// ScaleUpFactor is the share of pending work to add workers for, 0 to 1.
	ScaleUpFactor *float64 `dpf:"scale_up_factor" api:"basic_algorithm.yarn_config.scale_up_factor"`
	// ScaleDownFactor is the share of idle capacity to remove, 0 to 1.
	ScaleDownFactor *float64 `dpf:"scale_down_factor" api:"basic_algorithm.yarn_config.scale_down_factor"`
	// ScaleUpMinFraction is the least growth worth making, as a share of the
	// cluster.
	ScaleUpMinFraction float64 `dpf:"scale_up_min_fraction" api:"basic_algorithm.yarn_config.scale_up_min_worker_fraction"`
	// ScaleDownMinFraction is the least shrinking worth making, as a share of
	// the cluster.
	ScaleDownMinFraction float64 `dpf:"scale_down_min_fraction" api:"basic_algorithm.yarn_config.scale_down_min_worker_fraction"`
	// GracefulDecommission is how long a worker may finish its jobs before it
	// is removed, up to a day.
	GracefulDecommission *time.Duration `dpf:"graceful_decommission" api:"basic_algorithm.yarn_config.graceful_decommission_timeout"`
	// Labels are put on the policy.
	Labels map[string]string `dpf:"labels" api:"labels"`
	// Workers bounds the primary workers.
	Workers *Bounds `dpf:"workers" api:"worker_config"`
	// SecondaryWorkers bounds the secondary workers.
	SecondaryWorkers *Bounds `dpf:"secondary_workers" api:"secondary_worker_config"`
	// API sets fields of the AutoscalingPolicy that have no attribute.
	API    *dataprocpb.AutoscalingPolicy `dpf:"api"`
	Allow  []string                      `dpf:"allow,append"`
	Origin Origin
}

// Bounds is the range within which a group of workers is scaled.
type Bounds struct {
	// Min is the fewest workers. Primary workers need at least 2.
	Min int `dpf:"min" api:"min_instances"`
	// Max is the most workers.
	Max int `dpf:"max" api:"max_instances"`
	// Weight is this group's share of new workers.
	Weight int      `dpf:"weight" api:"weight"`
	Allow  []string `dpf:"allow,append"`
}
