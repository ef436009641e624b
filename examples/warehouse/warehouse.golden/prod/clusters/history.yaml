# dpflow golden file: update it through its test, not by hand.
clusterName: history
config:
  gceClusterConfig:
    subnetworkUri: analytics
  masterConfig:
    machineTypeUri: n2-standard-4
  softwareConfig:
    imageVersion: 2.3-debian12
    properties:
      dataproc:dataproc.allow.zero.workers: "true"
      spark:spark.history.fs.logDirectory: gs://acme-warehouse/spark-events
  endpointConfig:
    enableHttpPortAccess: true
