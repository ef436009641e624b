# dpflow golden file: update it through its test, not by hand.
id: shapes-plain
placement:
  managedCluster:
    clusterName: plain
    config:
      gceClusterConfig:
        networkUri: default
      workerConfig:
        machineTypeUri: n1-standard-8
      secondaryWorkerConfig:
        preemptibility: SPOT
        instanceFlexibilityPolicy:
          instanceSelectionList:
          - machineTypes:
            - n2-standard-8
            - n2d-standard-8
      softwareConfig:
        imageVersion: 2.3-debian12
      autoscalingConfig:
        policyUri: projects/acme-dev/locations/us-central1/autoscalingPolicies/made-elsewhere
jobs:
- stepId: step-plain
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/step.py
dagTimeout: 3600s
