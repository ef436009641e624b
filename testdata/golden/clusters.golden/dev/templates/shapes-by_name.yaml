# dpflow golden file: update it through its test, not by hand.
id: shapes-by_name
placement:
  clusterSelector:
    clusterLabels:
      goog-dataproc-cluster-name: shared
jobs:
- stepId: step-named
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/step.py
dagTimeout: 3600s
