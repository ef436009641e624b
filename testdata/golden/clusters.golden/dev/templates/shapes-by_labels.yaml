# dpflow golden file: update it through its test, not by hand.
id: shapes-by_labels
placement:
  clusterSelector:
    zone: us-central1-a
    clusterLabels:
      pool: adhoc
jobs:
- stepId: step-labelled
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/step.py
dagTimeout: 3600s
