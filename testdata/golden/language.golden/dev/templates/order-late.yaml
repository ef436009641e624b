# dpflow golden file: update it through its test, not by hand.
id: order-late
placement:
  managedCluster:
    clusterName: etl
    config:
      gceClusterConfig:
        subnetworkUri: analytics
        tags:
        - base
        - shared
        - mixin
      workerConfig:
        numInstances: 2
        machineTypeUri: n2-highmem-4
        minCpuPlatform: Intel Ice Lake
      softwareConfig:
        imageVersion: 2.3-debian12
        properties:
          spark:spark.a: base
          spark:spark.b: own
      initializationActions:
      - executableFile: gs://acme-dev-lake/base.sh
        executionTimeout: 300s
    labels:
      run: run-id
jobs:
- stepId: report
  sparkJob:
    mainClass: com.acme.Base
    args:
    - base
    jarFileUris:
    - gs://acme-dev-lake/base.jar
    properties:
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "400"
parameters:
- name: RUN_ID
  fields:
  - "placement.managedCluster.labels['run']"
  description: The id of the run
dagTimeout: 3600s
