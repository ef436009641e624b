# env: acme us-central1
# allow: version-unpinned batch-no-ttl batch-no-executor-cap
sparkBatch: {mainClass: a.B}
environmentConfig:
  executionConfig: {subnetworkUri: projects/acme/regions/us-east1/subnetworks/a} # want location-mismatch "runs in us-central1"
  peripheralsConfig:
    metastoreService: central # want resource-name
    sparkHistoryServerConfig: {dataprocCluster: projects/acme/regions/us-east1/clusters/history} # want location-distant
---
jobs: [{stepId: load, sparkJob: {mainClass: a.B}}]
placement:
  clusterSelector:
    clusterLabels: {goog-dataproc-cluster-name: shared}
    zone: us-east1-b # want location-mismatch
---
jobs: [{stepId: load, sparkJob: {mainClass: a.B}}]
placement:
  managedCluster:
    clusterName: etl
    config:
      gceClusterConfig: {zoneUri: us-central1-f, subnetworkUri: analytics}
      autoscalingConfig: {policyUri: projects/123456/locations/us-central1/autoscalingPolicies/burst}
