# allow: hive-no-metastore
placement:
  managedCluster:
    clusterName: etl
    config:
      masterConfig: {machineTypeUri: n2-standard-4}
      workerConfig: {machineTypeUri: n2-standard-4}
      softwareConfig:
        imageVersion: "2.3"
        properties:
          spark.speculation: "true" # want property-prefix-missing "spark:spark.speculation"
          dfs.replication: "2" # want property-prefix-missing "hdfs:"
          mine: "2" # want property-prefix-missing "Start it"
          yran:yarn.log-aggregation-enable: "true" # want property-prefix-unknown "yarn"
          trino-catalog:sales.connector.name: hive
          spark:spark.executor.memroy: 4g # want property-misspelt "spark:spark.executor.memory"
          spark:spark.executor.memory: 10g
          spark:spark.dynamicAllocation.maxExecutors: "10"
jobs:
- stepId: keys
  sparkJob:
    mainClass: a.B
    properties:
      spark:spark.speculation: "true" # want property-prefix-on-job
      core:fs.gs.block.size: "1" # want property-prefix-on-job "spark.hadoop.fs.gs"
      spark.dynamicallocation.enabled: "true" # want property-misspelt
      spark.executors.cores: "2" # want property-misspelt
      sprak.sql.adaptive.enabled: "true" # want property-misspelt
      spark.sql.shuffle.partition: "8" # want property-misspelt
      spark.app.dt: "1"
      spark.acme.table: sales
      spark.sql.catalog.lake: a.B
      spark.hadoop.fs.gs.block.size: "1"
      spark.sql.files.minPartitionBytes: "1"
- stepId: values
  sparkJob:
    mainClass: a.B
    properties:
      spark.driver.memory: 1.5g # want property-value "1536m"
      spark.executor.memory: "8" # want property-value "450m"
      spark.executor.memoryOverhead: ${spark.acme.overhead}
      spark.executor.cores: "0" # want property-value
      spark.sql.adaptive.enabled: "yes" # want property-value "true or false"
      spark.dynamicAllocation.minExecutors: "11" # want executor-count "most of 10"
      spark.dynamicAllocation.initialExecutors: "1"
      spark.driver.extraJavaOptions: -Xmx2g # want spark-java-options "spark.driver.memory"
      spark.executor.extraJavaOptions: -Xms2g -Dspark.a=b # want spark-java-options "Spark property"
- {stepId: trino-like, hiveJob: {queryFileUri: "gs://b/q", properties: {"hivevar:a": b, spark.executor.memroy: a}}}
- {stepId: serverless, sparkJob: {mainClass: a.B, properties: {spark.dataproc.driver.disk.size: 400g}}} # want no-effect "only by Serverless"
- {stepId: fits, sparkJob: {mainClass: a.B, properties: {spark.executor.memory: 11g, spark.executor.cores: "4"}}}
- {stepId: edge, sparkJob: {mainClass: a.B, properties: {spark.executor.memory: 12g}}} # want executor-may-not-fit
- {stepId: heap, sparkJob: {mainClass: a.B, properties: {spark.executor.memory: 13g}}} # want executor-too-large "14643 MB"
- {stepId: overhead, sparkJob: {mainClass: a.B, properties: {spark.executor.memoryOverhead: 6g}}} # want executor-too-large "16384 MB"
- {stepId: python, pysparkJob: {mainPythonFileUri: "gs://b/a.py", properties: {spark.executor.pyspark.memory: 4g}}} # want executor-too-large
- {stepId: not-python, sparkJob: {mainClass: a.B, properties: {spark.executor.pyspark.memory: 4g}}}
- {stepId: cores, sparkJob: {mainClass: a.B, properties: {spark.executor.cores: "5"}}} # want executor-too-large "5 cores"
- {stepId: driver, sparkJob: {mainClass: a.B, properties: {spark.driver.memory: 16g}}} # want executor-may-not-fit "the master"
- {stepId: in-yarn, sparkJob: {mainClass: a.B, properties: {spark.driver.memory: 14g, spark.submit.deployMode: cluster}}} # want executor-too-large "the driver"
- {stepId: local, sparkJob: {mainClass: a.B, properties: {spark.executor.memory: 64g, spark.master: "local[2]"}}}
- {stepId: task, hadoopJob: {mainClass: a.B, properties: {mapreduce.map.memory.mb: "20000"}}} # want executor-too-large "a task"
---
clusterName: shared
config:
  lifecycleConfig: {idleDeleteTtl: 600s}
  workerConfig: {machineTypeUri: n2-highmem-8}
  softwareConfig:
    imageVersion: "2.3"
    properties:
      yarn:yarn.nodemanager.resource.memory-mb: "20000"
      spark:spark.executor.memory: 18200m # want executor-too-large "20020 MB"
---
placement: {clusterSelector: {clusterLabels: {goog-dataproc-cluster-name: shared}}}
jobs:
- {stepId: inherits, sparkJob: {mainClass: a.B}}
- {stepId: own, sparkJob: {mainClass: a.B, properties: {spark.executor.memory: 30g}}} # want executor-too-large
---
placement: {managedCluster: {clusterName: etl, config: {softwareConfig: {imageVersion: "2.3"}}}}
jobs:
- {stepId: default, sparkJob: {mainClass: a.B, properties: {spark.executor.memory: 30g}}} # want executor-may-not-fit
---
placement:
  managedCluster:
    clusterName: etl
    config:
      workerConfig: {machineTypeUri: n2-standard-4}
      softwareConfig: {imageVersion: "2.3", properties: {"spark:spark.executor.memory": 30g}} # want executor-too-large
jobs:
- {stepId: not-spark, hadoopJob: {mainClass: a.B}}
- {stepId: inherits, sparkJob: {mainClass: a.B}}
- {stepId: one, sparkJob: {mainClass: a.B, properties: {spark.executor.memory: 20g}}} # want executor-too-large
- {stepId: two, sparkJob: {mainClass: a.B, properties: {spark.executor.memory: 20g}}} # want executor-too-large
