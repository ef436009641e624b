# dpflow golden file: update it through its test, not by hand.
id: daily-sales
labels:
  team: sales
placement:
  managedCluster:
    clusterName: etl
    config:
      gceClusterConfig:
        subnetworkUri: analytics
      masterConfig:
        machineTypeUri: n2-standard-4
      workerConfig:
        numInstances: 2
        machineTypeUri: n2-highmem-8
      secondaryWorkerConfig:
        numInstances: 2
        preemptibility: SPOT
      softwareConfig:
        imageVersion: 2.3-debian12
        properties:
          spark:spark.stage.maxConsecutiveAttempts: "10"
          spark:spark.task.maxFailures: "10"
      metastoreConfig:
        dataprocMetastoreService: projects/acme-dev/locations/us-central1/services/central
jobs:
- stepId: extract-orders
  pysparkJob:
    mainPythonFileUri: gs://acme-dev-lake/jobs/extract.py
    args:
    - orders
    - gs://acme-dev-lake/raw/orders/dt=2000-01-01
- stepId: extract-refunds
  pysparkJob:
    mainPythonFileUri: gs://acme-dev-lake/jobs/extract.py
    args:
    - refunds
    - gs://acme-dev-lake/raw/refunds/dt=2000-01-01
- stepId: aggregate
  sparkJob:
    mainClass: com.acme.Aggregate
    args:
    - --date
    - "2000-01-01"
    - --mode
    - append
    jarFileUris:
    - gs://acme-dev-lake/jars/etl.jar
    properties:
      spark.executor.cores: "4"
      spark.executor.memory: 23365m
      spark.executor.memoryOverhead: 2336m
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "4000"
  prerequisiteStepIds:
  - extract-orders
  - extract-refunds
parameters:
- name: MODE
  fields:
  - "jobs['aggregate'].sparkJob.args[3]"
  description: What to do with a day that is there already
  validation:
    values:
      values:
      - append
      - overwrite
- name: RAW_ORDERS_DT_RUN_DATE_8DBC57
  fields:
  - "jobs['extract-orders'].pysparkJob.args[1]"
  description: "Derived: gs://acme-dev-lake/raw/orders/dt=${run.date}"
- name: RAW_REFUNDS_DT_RUN_DATE_1D3A5D
  fields:
  - "jobs['extract-refunds'].pysparkJob.args[1]"
  description: "Derived: gs://acme-dev-lake/raw/refunds/dt=${run.date}"
- name: RUN_DATE
  fields:
  - "jobs['aggregate'].sparkJob.args[1]"
  description: The day of the run, as YYYY-MM-DD
  validation:
    regex:
      regexes:
      - "\\d{4}-\\d{2}-\\d{2}"
dagTimeout: 10800s
