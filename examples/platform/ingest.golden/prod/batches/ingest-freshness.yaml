# dpflow golden file: update it through its test, not by hand.
sparkSqlBatch:
  queryFileUri: gs://acme-lake/sql/freshness.sql
labels:
  env: prod
  team: data-eng
runtimeConfig:
  version: "2.3"
  properties:
    spark.dynamicAllocation.maxExecutors: "10"
environmentConfig:
  executionConfig:
    serviceAccount: pipelines@acme-prod.iam.gserviceaccount.com
    subnetworkUri: analytics
    ttl: 14400s
  peripheralsConfig:
    metastoreService: projects/acme-prod/locations/europe-west1/services/central
