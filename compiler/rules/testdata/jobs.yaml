placement:
  managedCluster:
    clusterName: etl
    config: # want hive-no-metastore
      softwareConfig: {imageVersion: "2.3"}
jobs:
- stepId: python
  pysparkJob:
    mainPythonFileUri: gs://b/main.zip # want file-type "ends in .py"
    pythonFileUris:
    - gs://b/lib.egg
    - gs://b/lib.whl # want file-doubtful "not a .py"
    - lib/common.zip # want file-doubtful "relative"
    archiveUris:
    - gs://b/venv.tar.gz#env
    - gs://b/venv.7z # want file-type "archive"
    fileUris:
    - file:///etc/hosts
    - /etc/hosts
    - gs:/b/a.json # want file-uri
    - gcs://b/${a}.json # want file-uri
    - gs://b # want file-uri
    - https://storage.cloud.google.com/b/a.json # want file-uri
    args:
    - --conf
    - settings.yaml
    - --conf # want submit-flag-in-args
    - spark.a=b
    - --executor-memory=4g # want submit-flag-in-args
    - hdfs:///tmp/a
- {stepId: r-job, sparkRJob: {mainRFileUri: "gs://b/a.py"}} # want file-type ".R or .r"
- {stepId: hadoop, hadoopJob: {mainClass: a.B, args: [-Da=b, -update]}} # want submit-flag-in-args "-D"
- {stepId: sql, sparkSqlJob: {queryList: {queries: ["CREATE  TABLE a (b int)"]}}}
---
placement:
  managedCluster:
    clusterName: etl
    config:
      softwareConfig: {imageVersion: "2.3"}
jobs:
- {stepId: file, sparkSqlJob: {queryFileUri: "gs://b/a.sql"}}
- {stepId: show, hiveJob: {queryList: {queries: [SHOW DATABASES]}}}
- {stepId: own, hiveJob: {queryFileUri: "gs://b/a.hql", properties: {hive.metastore.uris: "thrift://m:9083"}}}
