# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: params
maxParallel: 10
params:
- name: script
- name: cluster
- name: workers
  default: "4"
- name: table
  pattern: "[A-Z]{3}_[0-9]+"
- name: mode
  values:
  - append
  - overwrite
- name: day
  default: "${date(run.date, \"-1d\", \"YYYY-MM-DD\")}"
- name: masters
stages:
- id: params
  kind: template
  compute: sized
  bindings:
  - name: SCRIPT
    text: "${param.script}"
    fields:
    - "jobs['load-a'].pysparkJob.mainPythonFileUri"
    - "jobs['load-b'].pysparkJob.mainPythonFileUri"
  - name: CLUSTER
    text: "${param.cluster}"
    fields:
    - placement.managedCluster.clusterName
  - name: WORKERS
    text: "${param.workers}"
    fields:
    - placement.managedCluster.config.workerConfig.numInstances
  - name: MODE
    text: "${param.mode}"
    fields:
    - "jobs['load-a'].pysparkJob.args[0]"
    - "jobs['load-b'].pysparkJob.args[0]"
  - name: MASTERS
    text: "${param.masters}"
    fields:
    - placement.managedCluster.config.masterConfig.numInstances
  - name: TABLE_TABLE_776770
    text: "--table=${param.table}"
    fields:
    - "jobs['load-a'].pysparkJob.args[1]"
    - "jobs['load-b'].pysparkJob.args[1]"
  - name: DT_DAY_C70383
    text: "dt/${date(param.day, \"-1mo\", \"YYYYMM\")}"
    fields:
    - "jobs['load-a'].pysparkJob.args[2]"
    - "jobs['load-b'].pysparkJob.args[2]"
  - name: A_RUN_ID_ED838A
    text: "a-${run.id}"
    fields:
    - "jobs['load-a'].pysparkJob.properties['spark.app.name']"
  - name: B_RUN_ID_F775BF
    text: "b-${run.id}"
    fields:
    - "jobs['load-b'].pysparkJob.properties['spark.app.name']"
