# dpflow golden file: update it through its test, not by hand.
id: nightly-clicks
placement:
  managedCluster:
    clusterName: etl
    config:
      gceClusterConfig:
        subnetworkUri: analytics
        serviceAccount: etl@acme-prod.iam.gserviceaccount.com
      masterConfig:
        machineTypeUri: n2-standard-4
      workerConfig:
        numInstances: 2
        machineTypeUri: n2-standard-8
      secondaryWorkerConfig:
        numInstances: 20
        diskConfig:
          bootDiskType: pd-balanced
          bootDiskSizeGb: 200
        preemptibility: SPOT
      softwareConfig:
        imageVersion: 2.3-debian12
        properties:
          spark:spark.eventLog.dir: gs://acme-lake/spark-events
          spark:spark.history.fs.logDirectory: gs://acme-lake/spark-events
          spark:spark.stage.maxConsecutiveAttempts: "10"
          spark:spark.task.maxFailures: "10"
      initializationActions:
      - executableFile: gs://acme-lake/init/v3/jdbc-drivers.sh
        executionTimeout: 300s
      metastoreConfig:
        dataprocMetastoreService: projects/acme-prod/locations/us-central1/services/central
jobs:
- stepId: clean
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/clean_clicks.py
    args:
    - --input
    - gs://acme-lake/raw/clicks/dt=1999-12-31
    properties:
      spark.executor.cores: "4"
      spark.executor.memory: 10076m
      spark.executor.memoryOverhead: 2519m
      spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version: "2"
      spark.sql.adaptive.enabled: "true"
      spark.sql.shuffle.partitions: "6400"
- stepId: sessions
  sparkJob:
    mainClass: com.acme.clicks.Sessions
    args:
    - --run-date
    - "2000-01-01"
    jarFileUris:
    - gs://acme-lake/jars/clicks_2.12-1.8.0.jar
    properties:
      spark.sql.adaptive.coalescePartitions.enabled: "true"
      spark.sql.adaptive.enabled: "true"
      spark.sql.adaptive.skewJoin.enabled: "true"
      spark.sql.autoBroadcastJoinThreshold: 100m
      spark.sql.broadcastTimeout: "600"
  prerequisiteStepIds:
  - clean
- stepId: funnel
  sparkSqlJob:
    queryFileUri: gs://acme-lake/sql/funnel.sql
    scriptVariables:
      run_date: "2000-01-01"
  prerequisiteStepIds:
  - sessions
parameters:
- name: RAW_CLICKS_DT_RUN_DATE_C294F4
  fields:
  - "jobs['clean'].pysparkJob.args[1]"
  description: "Derived: gs://acme-lake/raw/clicks/dt=${date(run.date, \"-1d\", \"YYYY-MM-DD\")}"
- name: RUN_DATE
  fields:
  - "jobs['sessions'].sparkJob.args[1]"
  - "jobs['funnel'].sparkSqlJob.scriptVariables['run_date']"
  description: The day of the run, as YYYY-MM-DD
  validation:
    regex:
      regexes:
      - "\\d{4}-\\d{2}-\\d{2}"
dagTimeout: 10800s
