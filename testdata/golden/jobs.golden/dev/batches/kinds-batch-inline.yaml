# dpflow golden file: update it through its test, not by hand.
sparkSqlBatch:
  queryFileUri: gs://acme-staging/dpflow/661c5af0fd15e4fb/inline.sql
  queryVariables:
    "n": "1"
  jarFileUris:
  - gs://acme-lake/lib.jar
labels:
  owner: job
  team: data
  tier: premium
runtimeConfig:
  version: "2.3"
  containerImage: us-docker.pkg.dev/acme-dev/images/spark:1
  properties:
    dataproc.tier: premium
    spark.dataproc.driver.compute.tier: premium
    spark.dataproc.driver.disk.size: 375g
    spark.dataproc.driver.disk.tier: premium
    spark.dataproc.executor.compute.tier: premium
    spark.dataproc.executor.disk.size: 750g
    spark.dataproc.executor.disk.tier: premium
    spark.decommission.maxRatio: "0.25"
    spark.driver.cores: "4"
    spark.driver.memory: 8g
    spark.driver.memoryOverhead: 2048m
    spark.dynamicAllocation.executorAllocationRatio: "0.5"
    spark.dynamicAllocation.initialExecutors: "3"
    spark.dynamicAllocation.maxExecutors: "20"
    spark.dynamicAllocation.minExecutors: "2"
    spark.eventLog.dir: gs://acme-logs/spark
    spark.eventLog.enabled: "true"
    spark.executor.cores: "8"
    spark.executor.memory: 20g
    spark.executor.memoryOverhead: 4g
    spark.log.level: WARN
    spark.log.level.com.acme: DEBUG
    spark.sql.shuffle.partitions: "50"
  cohort: nightly
environmentConfig:
  executionConfig:
    serviceAccount: etl@acme-dev.iam.gserviceaccount.com
    subnetworkUri: analytics
    networkTags:
    - spark
    kmsKey: projects/acme-dev/locations/us-central1/keyRings/data/cryptoKeys/etl
    ttl: 5400s
    stagingBucket: acme-staging
  peripheralsConfig:
    metastoreService: projects/acme-dev/locations/us-central1/services/central
    sparkHistoryServerConfig:
      dataprocCluster: projects/acme-dev/regions/us-central1/clusters/spark-history
