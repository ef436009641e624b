# dpflow golden file: update it through its test, not by hand.
id: shapes-single_node
placement:
  managedCluster:
    clusterName: single-node
    config:
      softwareConfig:
        imageVersion: 2.3-debian12
        properties:
          dataproc:dataproc.allow.zero.workers: "true"
jobs:
- stepId: step-single
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/step.py
dagTimeout: 3600s
