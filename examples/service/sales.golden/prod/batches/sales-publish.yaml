# dpflow golden file: update it through its test, not by hand.
pysparkBatch:
  mainPythonFileUri: gs://acme-lake/jobs/publish.py
  args:
  - x
  - "2000-01-01"
runtimeConfig:
  version: "2.3"
  properties:
    spark.dynamicAllocation.maxExecutors: "10"
environmentConfig:
  executionConfig:
    ttl: 7200s
