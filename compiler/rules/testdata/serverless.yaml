# allow: version-unpinned
sparkBatch: {mainClass: a.B, args: ["hdfs:///tmp/a", "hdfs://other-m/tmp/a"]} # want hdfs-across-stages "a batch"
environmentConfig:
  executionConfig:
    ttl: 599s # want duration-range
    idleTtl: 600s # want excluded-field "sessions"
runtimeConfig:
  containerImage: docker.io/apache/spark:3.5.3 # want batch-container-spark
  repositoryConfig: {pypiRepositoryConfig: {pypiRepository: "https://pypi.acme"}} # want excluded-field "PyPI"
  properties: # want batch-no-executor-cap
    spark.driver.cores: "2" # want batch-cores "4, 8 or 16"
    spark.driver.memory: 64g
    spark.executor.memory: 3g # want batch-memory "at least 4096m"
    spark.dataproc.driver.disk.size: 249g # want batch-disk "at least 250"
    spark.dataproc.executor.disk.size: 400g # want batch-disk "375, 750"
    spark.dataproc.executor.disk.tier: premium # want batch-disk "not premium compute"
    spark.dataproc.driver.compute.tier: gold # want property-value "standard or premium"
    spark.dynamicAllocation.minExecutors: "1001" # want executor-count "most of 1000"
    spark.dynamicAllocation.executorAllocationRatio: "1.1" # want property-value "0 to 1"
    spark.decommission.maxRatio: "0.6" # want batch-fast-decommission "60%"
    spark.yarn.queue: etl # want batch-yarn-property
    spark.shuffle.service.enabled: "true" # want batch-yarn-property
    spark.shuffle.manager: sort
    spark:spark.speculation: "true" # want property-prefix-on-job "documents them without"
---
pysparkBatch: {mainPythonFileUri: "gs://b/a.py"}
environmentConfig: {executionConfig: {ttl: 1209600s}}
runtimeConfig:
  properties:
    spark.driver.memory: 21212m
    spark.executor.memory: 21213m # want batch-memory "at most 29696m"
    spark.dynamicAllocation.enabled: "false"
    spark.executor.instances: "2001" # want executor-count "2 to 2000"
    spark.dynamicAllocation.maxExecutors: "20" # want no-effect "allocation is off"
    spark.decommission.maxRatio: "0.9"
---
sparkBatch: {mainClass: a.B}
environmentConfig: {executionConfig: {ttl: 600s}}
runtimeConfig:
  properties:
    dataproc.tier: premium
    spark.driver.memory: 80g
    spark.driver.memoryOverhead: 81g # want batch-memory "Lower the overhead"
    spark.executor.cores: "16"
    spark.executor.memory: 300g
    spark.dataproc.executor.disk.tier: premium
    spark.dataproc.executor.disk.size: 375g # want batch-disk "with 16 cores"
    spark.dynamicAllocation.initialExecutors: "21" # want executor-count "most of 20"
    spark.dynamicAllocation.maxExecutors: "20"
---
sparkBatch: {mainClass: a.B}
environmentConfig: {executionConfig: {ttl: 600s}}
runtimeConfig:
  properties:
    spark.dataproc.executor.resource.accelerator.type: l4 # want batch-gpu "premium"
    spark.executor.cores: "24"
    spark.executor.memory: 113073m # want batch-memory "113072m"
    spark.executor.memoryOverhead: 1g # want batch-gpu "overhead"
    spark.dynamicAllocation.maxExecutors: "2000"
---
sparkBatch: {mainClass: a.B}
environmentConfig: {executionConfig: {ttl: 600s}}
runtimeConfig:
  properties:
    spark.dataproc.executor.resource.accelerator.type: a100-80
    spark.dataproc.executor.compute.tier: premium
    spark.dataproc.executor.disk.tier: premium
    spark.executor.cores: "8" # want batch-cores "takes 12"
    spark.dynamicAllocation.maxExecutors: "2"
---
sparkBatch: {mainClass: a.B}
environmentConfig: {executionConfig: {ttl: 600s}}
runtimeConfig:
  properties:
    spark.dataproc.executor.resource.accelerator.type: h100 # want hardware-unknown "l4"
    spark.executor.cores: "26"
    spark.dynamicAllocation.maxExecutors: "2"
