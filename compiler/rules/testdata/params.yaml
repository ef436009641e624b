jobs:
- stepId: load_all
  labels: {day: DUMMY DAY, Kind: DUMMY} # want label-key "Kind"
  pysparkJob:
    mainPythonFileUri: main_parameter
    pythonFileUris: [lib_parameter]
    args: [--password, dummy-text, b]
    properties: {spark.executor.memory: MEMORY, spark.executor.cores: CORES} # want property-value "CORES"
- {stepId: stream, flinkJob: {mainClass: a.B, savepointUri: "gs://b/s"}}
placement:
  managedCluster:
    clusterName: CLUSTER_NAME
    config:
      softwareConfig: {imageVersion: "2.3", optionalComponents: [FLINK]}
      workerConfig: {numInstances: 1}
      secondaryWorkerConfig: {numInstances: 50}
parameters:
- name: _DUMMIES_2
  fields:
  - placement.managedCluster.clusterName
  - placement.managed_cluster.config.worker_config.num_instances
  - jobs['load_all'].pySparkJob.mainPythonFileUri
  - jobs["load_all"].pysparkJob.args[1]
  - jobs[0].labels['day']
  - jobs['load_all'].labels['Kind']
  - jobs['load_all'].pysparkJob.properties['spark.executor.memory']
  validation: {regex: {regexes: ['\d+']}}
- name: run-date # want param-name "not a valid"
  fields:
  - jobs['load_all'].pysparkJob.mainPythonFileUri # want param-field "both replace"
  - jobs['load_all'].pysparkJob.pythonFileUris # want param-field "whole list"
  - jobs['load_all'].pysparkJob.args[3] # want param-field "has 3 items"
  - jobs['load_all'].sparkJob.args[0] # want param-field "is not set"
  - jobs['load-al'].pysparkJob.args[0] # want param-field "no step"
  - jobs['load_all'].labels['night'] # want param-field "no key"
  - jobs[load_all] # want param-field "not a field path"
  - jobs['stream'].flinkJob.mainClass # want param-field "no parameter can replace"
  - jobs['stream'].flinkJob.savepointUri # want param-field-unconfirmed
  validation:
    regex:
      regexes:
      - (?=a)b # want param-pattern "not RE2"
      - c # want param-several-patterns
- name: _DUMMIES_2 # want param-name "two parameters" want required-field "at least one field"
  validation: {values: {}} # want param-validation "no pattern and no values"
