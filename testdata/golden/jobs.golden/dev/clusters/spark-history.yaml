# dpflow golden file: update it through its test, not by hand.
clusterName: spark-history
config:
  masterConfig:
    machineTypeUri: n2-standard-4
  softwareConfig:
    imageVersion: 2.3-debian12
    properties:
      dataproc:dataproc.allow.zero.workers: "true"
      spark:spark.eventLog.dir: gs://acme-logs/spark
      spark:spark.history.fs.logDirectory: gs://acme-logs/spark
  endpointConfig:
    enableHttpPortAccess: true
