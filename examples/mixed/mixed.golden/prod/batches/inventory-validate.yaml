# dpflow golden file: update it through its test, not by hand.
pysparkBatch:
  mainPythonFileUri: gs://acme-supply/jobs/validate.py
  args:
  - gs://acme-supply/feeds/2000-01-01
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
