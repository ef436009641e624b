# dpflow golden file: update it through its test, not by hand.
id: shapes-kept
placement:
  clusterSelector:
    clusterLabels:
      goog-dataproc-cluster-name: kept
jobs:
- stepId: step-kept
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/step.py
dagTimeout: 3600s
