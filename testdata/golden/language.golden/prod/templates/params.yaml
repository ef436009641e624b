# dpflow golden file: update it through its test, not by hand.
id: params
placement:
  managedCluster:
    clusterName: param-cluster
    config:
      masterConfig:
        numInstances: 1
      workerConfig:
        numInstances: 4
      softwareConfig:
        imageVersion: 2.3-debian12
jobs:
- stepId: load-a
  pysparkJob:
    mainPythonFileUri: gs://placeholder/main.py
    args:
    - append
    - --table=XXX_2
    - dt/199911
    properties:
      spark.app.name: a-run-id
- stepId: load-b
  pysparkJob:
    mainPythonFileUri: gs://placeholder/main.py
    args:
    - append
    - --table=XXX_2
    - dt/199911
    properties:
      spark.app.name: b-run-id
parameters:
- name: SCRIPT
  fields:
  - "jobs['load-a'].pysparkJob.mainPythonFileUri"
  - "jobs['load-b'].pysparkJob.mainPythonFileUri"
- name: CLUSTER
  fields:
  - placement.managedCluster.clusterName
- name: WORKERS
  fields:
  - placement.managedCluster.config.workerConfig.numInstances
- name: MODE
  fields:
  - "jobs['load-a'].pysparkJob.args[0]"
  - "jobs['load-b'].pysparkJob.args[0]"
  validation:
    values:
      values:
      - append
      - overwrite
- name: MASTERS
  fields:
  - placement.managedCluster.config.masterConfig.numInstances
- name: TABLE_TABLE_776770
  fields:
  - "jobs['load-a'].pysparkJob.args[1]"
  - "jobs['load-b'].pysparkJob.args[1]"
  description: "Derived: --table=${param.table}"
- name: DT_DAY_C70383
  fields:
  - "jobs['load-a'].pysparkJob.args[2]"
  - "jobs['load-b'].pysparkJob.args[2]"
  description: "Derived: dt/${date(param.day, \"-1mo\", \"YYYYMM\")}"
- name: A_RUN_ID_ED838A
  fields:
  - "jobs['load-a'].pysparkJob.properties['spark.app.name']"
  description: "Derived: a-${run.id}"
- name: B_RUN_ID_F775BF
  fields:
  - "jobs['load-b'].pysparkJob.properties['spark.app.name']"
  description: "Derived: b-${run.id}"
