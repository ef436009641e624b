# dpflow golden file: update it through its test, not by hand.
pysparkBatch:
  mainPythonFileUri: gs://acme-ml/jobs/score.py
  args:
  - --output
  - gs://acme-ml/scores/dt=2000-01-01
runtimeConfig:
  version: "2.3"
  containerImage: us-central1-docker.pkg.dev/acme-prod/jobs/scoring:2.4.1
  properties:
    spark.dynamicAllocation.maxExecutors: "10"
environmentConfig:
  executionConfig:
    serviceAccount: batch@acme-prod.iam.gserviceaccount.com
    subnetworkUri: analytics
    ttl: 1800s
