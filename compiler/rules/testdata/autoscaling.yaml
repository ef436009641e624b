# allow: version-unpinned hive-no-metastore
id: a_ # want resource-id
basicAlgorithm:
  cooldownPeriod: 25h # want duration-range "2m to 24h"
  yarnConfig: # want required-field "gracefulDecommissionTimeout" want policy-never-scales-up want policy-no-scale-down-factor
    scaleUpMinWorkerFraction: -0.1 # want number-range "0 to 1"
workerConfig:
  minInstances: 0 # want policy-bounds "reads as 2"
  maxInstances: 2
  weight: 1 # want policy-one-weight "secondary workers never grow"
secondaryWorkerConfig: {maxInstances: 4}
---
basicAlgorithm: {yarnConfig: {scaleUpFactor: 1, scaleDownFactor: 0, gracefulDecommissionTimeout: 0s}}
workerConfig: {minInstances: 5, maxInstances: 4} # want policy-bounds "above the maximum"
secondaryWorkerConfig: {minInstances: 1} # want policy-bounds "no maximum of secondary"
---
basicAlgorithm: {yarnConfig: {scaleUpFactor: 1, scaleDownFactor: 1, gracefulDecommissionTimeout: 0s}} # want policy-no-graceful-decommission
workerConfig: {maxInstances: 3} # want policy-scales-primaries "from 2 to 3"
---
basicAlgorithm: {yarnConfig: {scaleUpFactor: 1, scaleDownFactor: 1, gracefulDecommissionTimeout: 1h}} # want policy-never-scales-up "is its minimum"
workerConfig: {maxInstances: 2}
---
basicAlgorithm: {cooldownPeriod: 2m} # want required-field "yarnConfig"
workerConfig: {maxInstances: 1} # want policy-bounds "at least 2"
---
clusterType: ZERO_SCALE
basicAlgorithm: {yarnConfig: {scaleUpFactor: 1, scaleDownFactor: 1, gracefulDecommissionTimeout: 24h}}
secondaryWorkerConfig: {maxInstances: 4}
---
id: eager
basicAlgorithm: {yarnConfig: {scaleUpFactor: 1, scaleDownFactor: 1, gracefulDecommissionTimeout: 1h}}
workerConfig: {maxInstances: 2}
secondaryWorkerConfig: {maxInstances: 4}
---
id: gentle
basicAlgorithm: {yarnConfig: {scaleUpFactor: 0.05, scaleDownFactor: 1, gracefulDecommissionTimeout: 1h}}
workerConfig: {maxInstances: 2}
secondaryWorkerConfig: {maxInstances: 1}
---
placement:
  managedCluster:
    clusterName: etl
    config:
      autoscalingConfig: {policyUri: projects/p/locations/us-east1/autoscalingPolicies/eager} # want policy-factor-mismatch "dynamic allocation"
      workerConfig: {numInstances: 3} # want workers-outside-policy "2 to 2"
jobs:
- stepId: stream
  sparkJob:
    mainClass: a.B
    args: ["--out=hdfs:///sales"] # want hdfs-autoscaled "/sales"
    properties: {spark.sql.streaming.checkpointLocation: "gs://b/state"} # want streaming-autoscaled
---
placement:
  managedCluster:
    clusterName: etl
    config:
      autoscalingConfig: {policyUri: projects/p/locations/us-east1/autoscalingPolicies/gentle} # want policy-factor-mismatch "Tez"
      secondaryWorkerConfig: {numInstances: 2} # want workers-outside-policy "0 to 1"
      softwareConfig: {properties: {"spark:spark.dynamicAllocation.enabled": "false"}}
jobs:
- {stepId: hive, hiveJob: {queryFileUri: "gs://b/q"}}
- {stepId: spark, sparkJob: {mainClass: a.B}}
---
placement:
  managedCluster:
    clusterName: mixed
    config:
      autoscalingConfig: {policyUri: projects/p/locations/us-east1/autoscalingPolicies/eager}
      workerConfig: {numInstances: 2}
jobs:
- {stepId: hive, hiveJob: {queryFileUri: "gs://b/q"}}
- {stepId: spark, sparkJob: {mainClass: a.B}}
---
id: floor
basicAlgorithm: {yarnConfig: {scaleUpFactor: 0.3, scaleDownFactor: 1, gracefulDecommissionTimeout: 1h}}
workerConfig: {maxInstances: 2, weight: 0} # want policy-bounds "equal weights"
secondaryWorkerConfig: {minInstances: 10, maxInstances: 40}
---
id: ceiling
basicAlgorithm: {yarnConfig: {scaleUpFactor: 0.3, scaleDownFactor: 1, gracefulDecommissionTimeout: 1h}}
workerConfig: {maxInstances: 2, weight: 0}
secondaryWorkerConfig: {minInstances: 2, maxInstances: 40, weight: 1}
---
config:
  lifecycleConfig: {idleDeleteTtl: 600s}
  autoscalingConfig: {policyUri: projects/p/locations/us-east1/autoscalingPolicies/floor} # want spot-share "minimum, 10 of the 12"
---
config:
  lifecycleConfig: {idleDeleteTtl: 600s}
  autoscalingConfig: {policyUri: projects/p/locations/us-east1/autoscalingPolicies/ceiling}
