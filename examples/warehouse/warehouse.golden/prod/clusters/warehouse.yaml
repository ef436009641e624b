# dpflow golden file: update it through its test, not by hand.
clusterName: warehouse
config:
  gceClusterConfig:
    subnetworkUri: analytics
  masterConfig:
    numInstances: 3
    machineTypeUri: n2-standard-4
  workerConfig:
    numInstances: 6
    machineTypeUri: n2-highmem-8
    diskConfig:
      bootDiskType: pd-balanced
      bootDiskSizeGb: 500
  softwareConfig:
    imageVersion: 2.3-debian12
    properties:
      spark:spark.eventLog.dir: gs://acme-warehouse/spark-events
      spark:spark.history.fs.logDirectory: gs://acme-warehouse/spark-events
    optionalComponents:
    - TRINO
  endpointConfig:
    enableHttpPortAccess: true
  metastoreConfig:
    dataprocMetastoreService: projects/acme-prod/locations/us-east1/services/central
labels:
  team: bi
