# dpflow golden file: update it through its test, not by hand.
id: inventory
placement:
  managedCluster:
    clusterName: heavy
    config:
      gceClusterConfig:
        subnetworkUri: analytics
      masterConfig:
        machineTypeUri: n2-standard-4
      workerConfig:
        numInstances: 2
        machineTypeUri: n2-standard-8
      secondaryWorkerConfig:
        numInstances: 2
        preemptibility: SPOT
      softwareConfig:
        imageVersion: 2.3-debian12
        properties:
          spark:spark.stage.maxConsecutiveAttempts: "10"
          spark:spark.task.maxFailures: "10"
      metastoreConfig:
        dataprocMetastoreService: projects/acme-prod/locations/us-central1/services/central
jobs:
- stepId: reconcile
  hiveJob:
    queryFileUri: gs://acme-supply/sql/reconcile.hql
    scriptVariables:
      day: "2000-01-01"
- stepId: forecast
  pysparkJob:
    mainPythonFileUri: gs://acme-supply/jobs/forecast.py
    args:
    - --day
    - "2000-01-01"
    properties:
      spark.executor.cores: "4"
      spark.executor.memory: 10076m
      spark.executor.memoryOverhead: 2519m
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "960"
  prerequisiteStepIds:
  - reconcile
parameters:
- name: RUN_DATE
  fields:
  - "jobs['reconcile'].hiveJob.scriptVariables['day']"
  - "jobs['forecast'].pysparkJob.args[1]"
  description: The day of the run, as YYYY-MM-DD
  validation:
    regex:
      regexes:
      - "\\d{4}-\\d{2}-\\d{2}"
dagTimeout: 7200s
