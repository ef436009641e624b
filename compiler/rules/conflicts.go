package rules

import (
	"slices"

	"cloud.google.com/go/dataproc/v2/apiv1/dataprocpb"

	"github.com/dpflow/dpflow/internal/catalog"
	"github.com/dpflow/dpflow/model"
)

var excludedField = Rule{
	ID: "excluded-field", Severity: model.Error, Source: apiReference + "GceClusterConfig, ClusterConfig, DiskConfig, ExecutionConfig",
	Why:   "Some fields exclude each other, and Dataproc refuses an object that has both. Among them are a network and a subnet, a zone and several zones, and flexible and standard node groups. A batch also refuses the fields that are for sessions.",
	frame: inCluster,
	example: `
subnet = "analytics"
-api {
-  gce_cluster_config { network_uri = "data" }
-}`,
	cluster: func(c *cluster) {
		gce := c.api.GetGceClusterConfig()
		if gce.GetNetworkUri() != "" && gce.GetSubnetworkUri() != "" {
			c.at("gce_cluster_config.network_uri").report("a cluster takes a network or a subnet, not both").
				advise("Dataproc would refuse it. Remove the network: the subnet belongs to one.").
				see(c.at("gce_cluster_config.subnetwork_uri"), "the subnet is set here")
		}
		if gce.GetZoneUri() != "" && gce.GetMultiZoneConfig() != nil {
			c.at("gce_cluster_config.zone_uri").report("a cluster takes a zone or a multiZoneConfig, not both").
				advise("Dataproc would refuse it. Remove one.").see(c.at("gce_cluster_config.multi_zone_config"), "the other is set here")
		}
		checkFlexibleGroups(c)
	},
	group: func(g *group) {
		checkSelectionDisks(g)
		for _, d := range g.disks {
			// A family that boots only from Hyperdisk gets it without asking.
			if kind := d.api.GetBootDiskType(); kind == catalog.HyperdiskBalanced || kind == "" && !d.knownPersistent() {
				continue
			}
			const message, help = "%s is only for a boot disk of type " + catalog.HyperdiskBalanced, "Dataproc would refuse it. Remove it, or change the disk's type."
			if d.api.BootDiskProvisionedIops != nil {
				d.at("boot_disk_provisioned_iops").report(message, "bootDiskProvisionedIops").advise(help)
			}
			if d.api.BootDiskProvisionedThroughput != nil {
				d.at("boot_disk_provisioned_throughput").report(message, "bootDiskProvisionedThroughput").advise(help)
			}
		}
	},
	batch: func(b *batch) {
		if b.execution.GetIdleTtl() != nil {
			b.at(execution + "idle_ttl").report("idleTtl is for sessions, and cannot be set on a batch").advise("Dataproc would refuse it. Limit the batch with ttl.")
		}
		if b.api.GetRuntimeConfig().GetRepositoryConfig().GetPypiRepositoryConfig().GetPypiRepository() != "" {
			b.at("runtime_config.repository_config.pypi_repository_config.pypi_repository").report("a batch cannot use a PyPI repository").
				advise("That field is for sessions. Put the packages in a container image or in the job's Python files.")
		}
	},
}

func checkFlexibleGroups(c *cluster) {
	roles := c.roles()
	if !slices.ContainsFunc(roles[:], func(r roleConfig) bool { return r.flexible != nil }) {
		return
	}
	for _, r := range roles {
		switch needed := r.role == master || r.role == primary && !c.single && !c.zeroScale(); {
		case r.standard != nil:
			c.at(r.name).report("the %s have a standard config, in a cluster with flexible ones", r.role).
				advise("Dataproc would refuse the mixture. Use one kind for every group.")
		case r.flexible == nil && needed:
			c.at(r.flexibleName).report("the %s need a flexible config, since another group has one", r.role).advise("Dataproc would refuse the cluster.")
		}
	}
}

func checkSelectionDisks(g *group) {
	list := g.api.GetInstanceFlexibilityPolicy().GetInstanceSelectionList()
	if !slices.ContainsFunc(list, func(s *dataprocpb.InstanceFlexibilityPolicy_InstanceSelection) bool { return s.GetDiskConfig() != nil }) {
		return
	}
	const help = "Dataproc would refuse it. Give the disks on every selection, or on the group alone."
	if g.api.GetDiskConfig() != nil {
		g.at("disk_config").report("the %s have disks both on the group and on an instance selection", g.role).advise(help)
		return
	}
	for i, selection := range list {
		if selection.GetDiskConfig() == nil {
			g.at(selections).index(i).report("this instance selection has no diskConfig, though another has").advise(help)
		}
	}
}

var restartInTemplate = Rule{
	ID: "restart-in-template", Severity: model.Warning, Source: apiReference + "JobScheduling",
	Why:   "Workflow templates do not support restartable jobs, so a step's scheduling cannot be relied on. A pipeline's retry block starts the failed steps again.",
	frame: inPipeline,
	example: `
+retry { attempts = 3 }
job "pyspark" "load" {
  main = "gs://acme-lake/load.py"
-  api {
-    scheduling { max_failures_per_hour = 3 }
-  }
}`,
	template: func(t *template) {
		for i, step := range t.api.GetJobs() {
			if s := step.GetScheduling(); s.GetMaxFailuresPerHour() > 0 || s.GetMaxFailuresTotal() > 0 {
				t.step(i).at("scheduling").report("a step of a workflow template cannot be restarted").
					advise("Dataproc ignores or refuses this. Remove it, and retry the run instead: a .dpf pipeline has a retry block for that.")
			}
		}
	},
}

var lifetimeInTemplate = Rule{
	ID: "lifetime-without-timeout", Severity: model.Warning, Source: apiReference + "LifecycleConfig, WorkflowTemplate",
	Why: "Nothing confirms that idle and age limits work on a cluster that a run makes. The pipeline's timeout is the documented way to end a run and delete its cluster.",
	example: `
cluster "etl" {
  image   = "2.3-debian12"
  max_age = "4h"
}

pipeline "daily" {
  runs_on = cluster.etl
+  timeout = "3h"
  job "pyspark" "load" { main = "gs://acme-lake/load.py" }
}`,
	template: func(t *template) {
		life := t.api.GetPlacement().GetManagedCluster().GetConfig().GetLifecycleConfig()
		if t.api.GetDagTimeout() != nil || life.GetIdleDeleteTtl() == nil && life.GetTtl() == nil {
			return
		}
		limit := t.cluster.at("lifecycle_config")
		switch {
		case life.GetAutoDeleteTtl() != nil:
			limit = limit.at("auto_delete_ttl")
		case life.GetIdleDeleteTtl() != nil:
			limit = limit.at("idle_delete_ttl")
		}
		limit.report("this limit may not apply to a cluster that a workflow makes, and the run has no timeout").
			advise("Set «the pipeline's timeout|dagTimeout» too, which cancels the jobs and deletes the cluster.")
	},
}

var noEffect = Rule{
	ID: "no-effect", Severity: model.Warning, Source: apiReference + "InstanceGroupConfig, StartupConfig, KerberosConfig, ClusterSelector",
	Why:   "Some settings apply only beside another, or only to one group of nodes. Elsewhere they are ignored or refused, and what runs is not what the file suggests.",
	frame: inCluster,
	example: `
api {
  security_config {
    kerberos_config {
      realm = "ACME.EXAMPLE"
+
+      enable_kerberos = true
    }
  }
}`,
	template: func(t *template) {
		if s := t.api.GetPlacement().GetClusterSelector(); s.GetZone() != "" && s.GetClusterLabels()[nameLabel] == "" {
			t.at("placement.cluster_selector.zone").report("a selector's zone does not narrow the choice of cluster").
				advise("It only says where the workflow itself runs. A cluster with these labels in any zone of the region may be picked.")
		}
	},
	cluster: func(c *cluster) {
		k := c.api.GetSecurityConfig().GetKerberosConfig()
		if !k.GetEnableKerberos() && k.GetRootPrincipalPasswordUri()+k.GetRealm()+k.GetKmsKeyUri()+k.GetKeystoreUri()+k.GetCrossRealmTrustRealm() != "" {
			c.at("security_config.kerberos_config.enable_kerberos").report("Kerberos is set up, but not turned on").advise("Set enableKerberos to true.")
		}
		if c.single && c.Autoscaled {
			c.at(policyURI).report("a single-node cluster cannot be autoscaled").advise("Remove the policy, or give the cluster workers.")
		}
	},
	group: func(g *group) {
		misplaced := func(set bool, names, what string, belongs role) {
			if set && g.role != belongs {
				g.at(names).report("%s applies to %s, not to %s", what, belongs, g.role).advise("Remove it, or move it there.")
			}
		}
		misplaced(g.api.GetMinNumInstances() > 0, "min_num_instances", "minNumInstances", primary)
		misplaced(g.api.GetStartupConfig().GetRequiredRegistrationFraction() > 0, "startup_config.required_registration_fraction", "requiredRegistrationFraction", secondary)
		misplaced(g.api.GetInstanceFlexibilityPolicy().GetProvisioningModelMix() != nil, "instance_flexibility_policy.provisioning_model_mix", "provisioningModelMix", secondary)
		for i, gpu := range g.api.GetAccelerators() {
			if gpu.GetAcceleratorCount() == 0 && gpu.GetAcceleratorTypeUri() != "" {
				g.at("accelerators").index(i).at("accelerator_count").report("the number of GPUs is 0").advise("Set «count|acceleratorCount» to 1 or more, or remove the GPU.")
			}
		}
	},
	job: checkIdleAllocation,
}
