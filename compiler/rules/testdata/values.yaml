# allow: version-unpinned batch-no-ttl batch-no-executor-cap cluster-no-idle-limit hive-no-metastore
placement:
  managedCluster:
    clusterName: etl
    config:
      workerConfig: {machineTypeUri: n2-standard-4}
      softwareConfig:
        properties:
          yarn:spark.executor.cores: "2" # want no-effect "not read from the yarn file"
          spark:spark:spark.driver.cores: "2" # want no-effect "two file prefixes"
          spark:dfs.replication: "2" # want no-effect "hdfs:dfs.replication"
          yarn:spark.shuffle.service.port: "7337"
          hive:spark.executor.memory: 2g
          spark:spark.executor.cores: "2"
          spark:spark.network.timeout: 10MIN
          mapred:mapreduce.map.memory.mb: "32768" # want executor-too-large "a task"
          tez:tez.am.resource.memory.mb: "32768"
jobs:
- {stepId: hadoop, hadoopJob: {mainClass: a.B, properties: {mapreduce.reduce.memory.mb: 2g}}} # want property-value "no unit"
- {stepId: hive, hiveJob: {queryFileUri: "gs://b/q", properties: {tez.am.resource.memory.mb: "2048"}}}
- stepId: wrong
  sparkJob:
    mainClass: a.B
    properties:
      spark.task.cpus: "4" # want property-value "an executor has 2"
      spark.executor.heartbeatInterval: 600s # want property-value "must be less"
      spark.sql.broadcastTimeout: 10 minutes # want property-value "such as 10min"
      spark.locality.wait: 1.5s # want property-value
      spark.sql.autoBroadcastJoinThreshold: 10 MB # want property-value "10m"
      spark.executor.memoryOverheadFactor: 10% # want property-value
      spark.yarn.am.memory: 32g # want executor-too-large "application master"
- stepId: right
  sparkJob:
    mainClass: a.B
    properties:
      spark.task.cpus: "4"
      spark.executor.cores: "4"
      spark.executor.heartbeatInterval: "10000"
      spark.sql.broadcastTimeout: "-1"
      spark.sql.autoBroadcastJoinThreshold: "-1"
      spark.dynamicAllocation.cachedExecutorIdleTimeout: 9999999d
- {stepId: local, sparkJob: {mainClass: a.B, properties: {spark.master: "local[4]", spark.task.cpus: "4"}}}
---
sparkBatch: {mainClass: a.B}
runtimeConfig:
  properties:
    spark.task.cpus: "8" # want property-value "an executor has 4"
    spark.dataproc.executor.disk.size: "400" # want batch-disk "no unit"
    spark.dataproc.driver.disk.size: 400m # want batch-disk "400m of disk"
    spark.executor.memory: "16" # want batch-memory "no unit"
    spark.driver.memoryOverhead: 32g # want batch-memory "overhead"
    spark.dynamicAllocation.maxExecutors: "10"
    spark:spark.dynamicAllocation.maxExecutors: "900" # want api-duplicate "with and without"
---
sparkBatch: {mainClass: a.B}
runtimeConfig:
  properties:
    spark.task.cpus: "4"
    spark.executor.memory: "8192"
    spark.driver.memoryOverhead: 4g
    spark:spark.task.cpus: "4" # want property-prefix-on-job
