# dpflow golden file: update it through its test, not by hand.
id: shapes
placement:
  managedCluster:
    clusterName: full
    config:
      configBucket: acme-staging
      tempBucket: acme-temp
      gceClusterConfig:
        zoneUri: us-central1-b
        subnetworkUri: projects/acme-host/regions/us-central1/subnetworks/shared
        internalIpOnly: false
        serviceAccount: etl@acme-dev.iam.gserviceaccount.com
        serviceAccountScopes:
        - https://www.googleapis.com/auth/cloud-platform
        - https://www.googleapis.com/auth/sqlservice.admin
        - https://www.googleapis.com/auth/drive
        tags:
        - dataproc
        metadata:
          enable-oslogin: "true"
        shieldedInstanceConfig:
          enableSecureBoot: false
          enableVtpm: false
      masterConfig:
        numInstances: 3
        machineTypeUri: n1-standard-4
        diskConfig:
          bootDiskType: pd-ssd
          bootDiskSizeGb: 100
      workerConfig:
        numInstances: 4
        machineTypeUri: n1-standard-8
        diskConfig:
          bootDiskSizeGb: 1024
          numLocalSsds: 2
        accelerators:
        - acceleratorTypeUri: nvidia-tesla-t4
          acceleratorCount: 1
      secondaryWorkerConfig:
        numInstances: 2
        machineTypeUri: n1-standard-8
        diskConfig:
          bootDiskType: pd-balanced
          bootDiskSizeGb: 200
          numLocalSsds: 1
        preemptibility: NON_PREEMPTIBLE
        accelerators:
        - acceleratorTypeUri: nvidia-tesla-t4
          acceleratorCount: 2
      softwareConfig:
        imageVersion: 2.3-ml-ubuntu22
        properties:
          dataproc:pip.packages: pandas==2.2.3,pyarrow==17.0.0
          spark:spark.eventLog.dir: gs://acme-logs/spark
          spark:spark.history.fs.logDirectory: gs://acme-logs/spark
          spark:spark.sql.shuffle.partitions: "400"
          yarn:yarn.log-aggregation-enable: "true"
        optionalComponents:
        - JUPYTER
        - HIVE_WEBHCAT
      initializationActions:
      - executableFile: gs://acme-ops/first.sh
        executionTimeout: 90s
      - executableFile: gs://acme-ops/second.sh
        executionTimeout: 600s
      - executableFile: gs://acme-ops/third.sh
        executionTimeout: 600s
      encryptionConfig:
        kmsKey: projects/acme-dev/locations/us-central1/keyRings/data/cryptoKeys/etl
      autoscalingConfig:
        policyUri: projects/acme-dev/locations/us-central1/autoscalingPolicies/grow-slowly
      lifecycleConfig:
        idleDeleteTtl: 1800s
        autoDeleteTtl: 172800s
      endpointConfig:
        enableHttpPortAccess: true
      metastoreConfig:
        dataprocMetastoreService: projects/acme-dev/locations/us-central1/services/central
      dataprocMetricConfig:
        metrics:
        - metricSource: SPARK
        - metricSource: YARN
    labels:
      team: data
jobs:
- stepId: step-full
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/step.py
dagTimeout: 3600s
