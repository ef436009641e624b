# dpflow golden file: update it through its test, not by hand.
sparkBatch:
  mainClass: com.acme.Base
  args:
  - base
  jarFileUris:
  - gs://acme-dev-lake/base.jar
runtimeConfig:
  version: "2.3"
  properties:
    spark.dynamicAllocation.maxExecutors: "10"
    spark.sql.adaptive.enabled: "true"
    spark.sql.shuffle.partitions: "400"
environmentConfig:
  executionConfig:
    ttl: 3600s
