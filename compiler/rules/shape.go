package rules

import "github.com/dpflow/dpflow/model"

var oneWorker = Rule{
	ID: "cluster-one-worker", Severity: model.Error, Source: "Dataproc API reference",
	Why: "Dataproc refuses a standard cluster that has a single primary worker.",
	example: `
cluster "etl" {
-  workers { count = 1 }
+  workers { count = 2 }
}`,
	cluster: func(c *cluster) {
		if c.config.GetWorkerConfig().GetNumInstances() == 1 {
			c.field.field("worker_config.num_instances").report("a standard cluster needs at least 2 workers").
				advise("Dataproc would refuse to create it. Set «count|numInstances» to 2.").offerNumber(2)
		}
	},
}
