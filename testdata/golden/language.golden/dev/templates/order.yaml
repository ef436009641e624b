# dpflow golden file: update it through its test, not by hand.
id: order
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
- stepId: start
  sparkJob:
    mainClass: com.acme.Base
    args:
    - base
    jarFileUris:
    - gs://acme-dev-lake/base.jar
    properties:
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "400"
- stepId: load-public-orders
  sparkJob:
    mainClass: com.acme.Base
    args:
    - public.orders
    jarFileUris:
    - gs://acme-dev-lake/base.jar
    properties:
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "400"
  prerequisiteStepIds:
  - start
- stepId: load-a_table_whose_name_is_far_too_long_t-9ba644a5
  sparkJob:
    mainClass: com.acme.Base
    args:
    - a_table_whose_name_is_far_too_long_to_fit_in_a_step_id
    jarFileUris:
    - gs://acme-dev-lake/base.jar
    properties:
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "400"
  prerequisiteStepIds:
  - start
- stepId: load-caf-ae734f86
  sparkJob:
    mainClass: com.acme.Base
    args:
    - "café"
    jarFileUris:
    - gs://acme-dev-lake/base.jar
    properties:
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "400"
  prerequisiteStepIds:
  - start
- stepId: verify-public_orders
  sparkJob:
    mainClass: com.acme.Base
    args:
    - public.orders
    jarFileUris:
    - gs://acme-dev-lake/base.jar
    properties:
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "400"
  prerequisiteStepIds:
  - load-public-orders
- stepId: sum
  sparkJob:
    mainJarFileUri: gs://acme-dev-lake/sum.jar
    args:
    - com.acme.Base
    jarFileUris:
    - gs://acme-dev-lake/base.jar
    - gs://acme-dev-lake/more.jar
    properties:
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "400"
  prerequisiteStepIds:
  - start
  - verify-public_orders
  - load-public-orders
  - load-a_table_whose_name_is_far_too_long_t-9ba644a5
  - load-caf-ae734f86
parameters:
- name: RUN_ID
  fields:
  - "placement.managedCluster.labels['run']"
  description: The id of the run
dagTimeout: 3600s
