# dpflow golden file: update it through its test, not by hand.
pysparkBatch:
  mainPythonFileUri: gs://acme-ml/jobs/features.py
  args:
  - --date
  - "2000-01-01"
runtimeConfig:
  version: "2.3"
  properties:
    spark.decommission.maxRatio: "0.3"
    spark.dynamicAllocation.executorAllocationRatio: "0.5"
    spark.dynamicAllocation.maxExecutors: "30"
    spark.executor.cores: "8"
    spark.executor.memory: 28g
environmentConfig:
  executionConfig:
    serviceAccount: batch@acme-prod.iam.gserviceaccount.com
    subnetworkUri: analytics
    ttl: 7200s
