# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: kinds-batch
project: acme-dev
region: us-central1
maxParallel: 10
stages:
- id: kinds-batch-python
  kind: batch
  compute: sized
  step: python
- id: kinds-batch-by-class
  kind: batch
  compute: sized
  step: by-class
- id: kinds-batch-stats
  kind: batch
  compute: fixed
  step: stats
- id: kinds-batch-inline
  kind: batch
  compute: sized
  step: inline
- id: kinds-batch-report
  kind: batch
  compute: sized
  step: report
  bindings:
  - name: RUN_DATE
    text: "${run.date}"
    fields:
    - "pysparkNotebookBatch.params['day']"
uploads:
- uri: gs://acme-staging/dpflow/661c5af0fd15e4fb/inline.sql
- uri: gs://acme-staging/dpflow/b14d3b66fb30a9f8/main.py
  source: main.py
- uri: gs://acme-staging/dpflow/d2880aab4df51835/util.zip
  source: util
