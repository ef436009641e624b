# allow: version-unpinned batch-no-ttl batch-no-executor-cap cluster-no-idle-limit init-no-timeout
config:
  configBucket: gs://acme-staging/ # want bucket-name
  tempBucket: acme-temp/dataproc # want bucket-name
  autoscalingConfig: {policyUri: burst} # want resource-name "autoscalingPolicies"
  metastoreConfig: {dataprocMetastoreService: services/central} # want resource-name "metastore"
  encryptionConfig: {gcePdKmsKeyName: etl} # want resource-name "KMS key"
  initializationActions:
  - executableFile: /opt/setup.sh # want resource-name "Cloud Storage"
  - executableFile: gs://acme-ops/setup.sh
  securityConfig: {kerberosConfig: {enableKerberos: true, keystoreUri: store.jks}} # want resource-name
  gceClusterConfig:
    subnetworkUri: projects/p/global/networks/data # want resource-name "not a subnet"
    serviceAccount: etl # want service-account-form
    serviceAccountScopes: [cloud-platform, "https://www.googleapis.com/auth/bigquery"] # want resource-name "not a URL"
  workerConfig:
    machineTypeUri: projects/p/zones/us-central1-a/machineTypes/n2-standard-4 # want auto-zone-name
---
projectId: acme
config:
  configBucket: acme-staging
  autoscalingConfig: {policyUri: "https://www.googleapis.com/compute/v1/projects/acme/regions/us-east1/autoscalingPolicies/burst"}
  encryptionConfig: {kmsKey: projects/keys/locations/global/keyRings/r/cryptoKeys/k}
  metastoreConfig: {dataprocMetastoreService: projects/acme/locations/us-west1/services/central} # want location-distant "the subnet is in us-east1"
  gceClusterConfig:
    subnetworkUri: projects/host/regions/us-east1/subnetworks/shared
    zoneUri: https://www.googleapis.com/compute/v1/projects/acme/zones/us-east1-b
  masterConfig: {machineTypeUri: projects/acme/zones/us-east1-b/machineTypes/n2-standard-4}
  workerConfig: {machineTypeUri: projects/acme/zones/us-east1-c/machineTypes/n2-standard-4} # want location-mismatch "in zone us-east1-c"
---
projectId: acme
config:
  gceClusterConfig: {zoneUri: europe-west1-a} # want location-unknown "europe-west1-b"
  autoscalingConfig:
    policyUri: projects/other/locations/europe-west1/autoscalingPolicies/burst # want location-mismatch "project other"
---
config:
  gceClusterConfig: {zoneUri: us-central1} # want resource-name "a region, not a zone"
---
config:
  gceClusterConfig: {zoneUri: us-centrall-a} # want location-unknown "us-central1"
---
sparkBatch: {mainClass: a.B}
environmentConfig:
  executionConfig:
    stagingBucket: gs://acme-staging # want bucket-name
    networkUri: regions/us-east1/subnetworks/a # want resource-name "not a network"
  peripheralsConfig:
    metastoreService: projects/p/locations/us/services/central
    sparkHistoryServerConfig: {dataprocCluster: history} # want resource-name "history server"
---
config:
  gceClusterConfig:
    subnetworkUri: Analytics Net # want resource-name "holds 'A'"
    serviceAccount: serviceAccount:etl@acme.iam.gserviceaccount.com # want resource-name "starts with"
    nodeGroupAffinity: {nodeGroupUri: zones/us-east1-b/nodeGroups/my_nodes} # want resource-name "holds '_'"
    metadata:
      PIP_PACKAGES: a
      pip.packages: a # want resource-id "metadata"
    serviceAccountScopes:
    - https://www.googleapis.com/auth/cloud-platfrom # want scope-misspelt `"cloud-platform"`
    - https://www.googleapis.com/auth/bigquery,https://www.googleapis.com/auth/pubsub # want resource-name "several scopes"
    - https://www.googleapis.com/auth/cloudiot
    - https://www.googleapis.com/auth/trace.readonly
---
config:
  gceClusterConfig:
    networkUri: projects/p/regions/global/default
    serviceAccount: example.com:acme@appspot.gserviceaccount.com
---
sparkBatch: {mainClass: a.B}
runtimeConfig: {containerImage: "https://gcr.io/a/b:1"} # want resource-name "https://"
environmentConfig:
  executionConfig:
    subnetworkUri: us-central1/analytics # want resource-name "neither the name nor the path"
    serviceAccount: ann@acme.example # want service-account-form
---
sparkBatch: {mainClass: a.B}
runtimeConfig: {containerImage: "registry.example:5000/a/b:RC1"}
environmentConfig: {executionConfig: {subnetworkUri: "1234567890"}}
---
sparkBatch: {mainClass: a.B}
runtimeConfig: {containerImage: "gcr.io/Acme/etl:1"} # want resource-name "capitals only in the tag"
environmentConfig:
  peripheralsConfig:
    metastoreService: projects/p/locations/us-east1/services/My Store # want resource-name "holds ' '"
    sparkHistoryServerConfig: {dataprocCluster: projects/p/regions/us-east1/clusters/my_history} # want resource-name "holds '_'"
