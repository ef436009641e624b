# dpflow golden file: update it through its test, not by hand.
id: kinds-template
labels:
  owner: pipeline
  team: data
placement:
  clusterSelector:
    clusterLabels:
      goog-dataproc-cluster-name: shared
jobs:
- stepId: python
  pysparkJob:
    mainPythonFileUri: gs://acme-staging/dpflow/b14d3b66fb30a9f8/main.py
    args:
    - text
    - "1.5"
    - "true"
    pythonFileUris:
    - gs://acme-staging/dpflow/d2880aab4df51835/util.zip
    jarFileUris:
    - gs://acme-lake/lib.jar
    fileUris:
    - gs://acme-lake/settings.conf
    archiveUris:
    - gs://acme-lake/env.tar.gz
    properties:
      spark.sql.shuffle.partitions: "50"
    loggingConfig:
      driverLogLevels:
        com.acme: DEBUG
        root: WARN
  labels:
    owner: job
- stepId: by-class
  sparkJob:
    mainClass: com.acme.Main
    args:
    - text
    - "1.5"
    - "true"
    jarFileUris:
    - gs://acme-lake/lib.jar
    fileUris:
    - gs://acme-lake/settings.conf
    archiveUris:
    - gs://acme-lake/env.tar.gz
    properties:
      spark.sql.shuffle.partitions: "50"
    loggingConfig:
      driverLogLevels:
        com.acme: DEBUG
        root: WARN
  labels:
    owner: job
- stepId: stats
  sparkRJob:
    mainRFileUri: gs://acme-lake/stats.R
    args:
    - a
    fileUris:
    - gs://acme-lake/model.rds
    archiveUris:
    - gs://acme-lake/library.zip
- stepId: inline
  sparkSqlJob:
    queryList:
      queries:
      - "select ${n} -- one"
      - "select 2;"
    scriptVariables:
      "n": "1"
    properties:
      spark.sql.shuffle.partitions: "50"
    jarFileUris:
    - gs://acme-lake/lib.jar
    loggingConfig:
      driverLogLevels:
        com.acme: DEBUG
        root: WARN
  labels:
    owner: job
- stepId: copy
  hadoopJob:
    mainJarFileUri: gs://acme-lake/copy.jar
    args:
    - text
    - "1.5"
    - "true"
    jarFileUris:
    - gs://acme-lake/lib.jar
    fileUris:
    - gs://acme-lake/settings.conf
    archiveUris:
    - gs://acme-lake/env.tar.gz
    properties:
      mapreduce.job.maps: "10"
    loggingConfig:
      driverLogLevels:
        com.acme: DEBUG
        root: WARN
  labels:
    owner: job
- stepId: stream
  flinkJob:
    mainClass: com.acme.Stream
    args:
    - --once
    jarFileUris:
    - gs://acme-lake/stream.jar
    savepointUri: gs://acme-lake/savepoints/1
- stepId: tables
  hiveJob:
    queryFileUri: gs://acme-lake/tables.hql
    continueOnFailure: true
    scriptVariables:
      day: "2000-01-01"
    jarFileUris:
    - gs://acme-lake/udf.jar
  labels:
    through: api
- stepId: clean
  pigJob:
    queryList:
      queries:
      - sh true
- stepId: count
  trinoJob:
    queryList:
      queries:
      - select 1
    continueOnFailure: true
    outputFormat: CSV
    clientTags:
    - nightly
- stepId: legacy
  prestoJob:
    queryFileUri: gs://acme-lake/legacy.sql
parameters:
- name: RUN_DATE
  fields:
  - "jobs['tables'].hiveJob.scriptVariables['day']"
  description: The day of the run, as YYYY-MM-DD
  validation:
    regex:
      regexes:
      - "\\d{4}-\\d{2}-\\d{2}"
dagTimeout: 7200s
encryptionConfig:
  kmsKey: projects/acme-dev/locations/us-central1/keyRings/data/cryptoKeys/etl
