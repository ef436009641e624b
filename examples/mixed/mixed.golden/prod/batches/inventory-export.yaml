# dpflow golden file: update it through its test, not by hand.
sparkSqlBatch:
  queryFileUri: gs://acme-supply/sql/export.sql
  queryVariables:
    day: "2000-01-01"
runtimeConfig:
  version: "2.3"
  properties:
    spark.dynamicAllocation.maxExecutors: "10"
environmentConfig:
  executionConfig:
    subnetworkUri: analytics
    ttl: 1800s
  peripheralsConfig:
    metastoreService: projects/acme-prod/locations/us-central1/services/central
