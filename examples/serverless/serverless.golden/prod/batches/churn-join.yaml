# dpflow golden file: update it through its test, not by hand.
sparkBatch:
  mainClass: com.acme.churn.JoinHistory
  jarFileUris:
  - gs://acme-ml/jars/churn_2.13-2.4.1.jar
runtimeConfig:
  version: "2.3"
  properties:
    spark.dataproc.executor.compute.tier: premium
    spark.dataproc.executor.disk.size: 750g
    spark.dataproc.executor.disk.tier: premium
    spark.dynamicAllocation.enabled: "false"
    spark.executor.cores: "8"
    spark.executor.instances: "12"
    spark.executor.memory: 29789m
    spark.executor.memoryOverhead: 2978m
    spark.sql.adaptive.enabled: "true"
    spark.sql.shuffle.partitions: "16384"
environmentConfig:
  executionConfig:
    serviceAccount: batch@acme-prod.iam.gserviceaccount.com
    subnetworkUri: analytics
    ttl: 7200s
