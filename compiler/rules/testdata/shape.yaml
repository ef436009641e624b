# allow: version-unpinned cluster-no-idle-limit
config:
  masterConfig: {numInstances: 2} # want cluster-master-count
  workerConfig: {numInstances: 1} # want cluster-one-worker "at least 2"
  secondaryWorkerConfig: {numInstances: 1, minNumInstances: 1} # want no-effect "minNumInstances"
---
config:
  masterConfig: {numInstances: 0, preemptibility: PREEMPTIBLE} # want cluster-zero-count "masters" want cluster-preemptible-group
  workerConfig: {numInstances: 0} # want cluster-zero-count "2 workers"
  secondaryWorkerConfig: {numInstances: 0, preemptibility: SPOT}
---
config:
  masterConfig: {numInstances: 3}
  workerConfig: {machineTypeUri: n2-standard-4, minNumInstances: 3} # want number-range "more than the 2"
  secondaryWorkerConfig: {numInstances: 2, machineTypeUri: n2-highmem-4} # want secondary-machine
---
config:
  clusterType: SINGLE_NODE
  masterConfig: {numInstances: 3} # want cluster-mode "3 masters"
  workerConfig: {numInstances: 1} # want cluster-mode "cannot have workers"
  autoscalingConfig: {policyUri: projects/p/locations/us-east1/autoscalingPolicies/a-b} # want no-effect "autoscaled"
---
config:
  softwareConfig: {properties: {"dataproc:dataproc.allow.zero.workers": "true"}}
  workerConfig: {numInstances: 0}
  secondaryWorkerConfig: {numInstances: 9} # want cluster-mode "secondary"
---
config:
  clusterType: ZERO_SCALE
  workerConfig: {numInstances: 2} # want cluster-mode "zero-scale"
  secondaryWorkerConfig: {numInstances: 9, machineTypeUri: n2-highmem-4}
---
config:
  secondaryWorkerConfig: {numInstances: 3} # want spot-share "3 of the 5"
---
config:
  secondaryWorkerConfig: {numInstances: 30, preemptibility: NON_PREEMPTIBLE}
---
config:
  secondaryWorkerConfig:
    numInstances: 30
    preemptibility: SPOT
    startupConfig: {requiredRegistrationFraction: 1.5} # want number-range "0 to 1"
    instanceFlexibilityPolicy:
      provisioningModelMix: {standardCapacityBase: 20, standardCapacityPercentAboveBase: 101} # want number-range "0 to 100"
---
config: # want excluded-field "primary workers need a flexible config"
  masterFlexibleConfig:
    numInstances: 3 # want cluster-master-count "flexible"
    coreCount: 6 # want number-range "coreCount"
    bootDiskSizeGb: 10 # want disk-too-small
  secondaryWorkerConfig: {} # want excluded-field "standard config"
---
config:
  gceClusterConfig:
    zoneUri: us-east1-b # want excluded-field "multiZoneConfig"
    multiZoneConfig: {}
    networkUri: data # want excluded-field "not both"
    subnetworkUri: analytics
    reservationAffinity: {consumeReservationType: SPECIFIC_RESERVATION} # want required-field "key and values"
  lifecycleConfig:
    idleDeleteTtl: 300s
    idleStopTtl: 299s # want duration-range "from 5m"
    autoDeleteTtl: 1209601s # want duration-range "to 14d"
    autoStopTtl: 1209600s
  securityConfig: {kerberosConfig: {realm: ACME}} # want no-effect "Kerberos"
  auxiliaryNodeGroups: [{nodeGroup: {}}] # want required-field "roles"
  dataprocMetricConfig: {metrics: [{metricOverrides: [a]}]} # want required-field "metricSource"
---
jobs: [{stepId: load, sparkJob: {mainClass: a.B}}]
placement:
  managedCluster: # want required-field "clusterName"
    config:
      lifecycleConfig: {autoDeleteTtl: 600s} # want lifetime-without-timeout
