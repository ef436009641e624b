# dpflow golden file: update it through its test, not by hand.
sparkRBatch:
  mainRFileUri: gs://acme-lake/stats.R
  args:
  - a
  fileUris:
  - gs://acme-lake/model.rds
  archiveUris:
  - gs://acme-lake/library.zip
labels:
  owner: pipeline
  team: data
runtimeConfig:
  version: "2.3"
  properties:
    spark.dynamicAllocation.enabled: "false"
    spark.executor.instances: "4"
environmentConfig:
  executionConfig:
    networkUri: default
    kmsKey: projects/acme-dev/locations/us-central1/keyRings/data/cryptoKeys/etl
    ttl: 7200s
