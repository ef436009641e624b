# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: kinds-template
project: acme-dev
region: us-central1
maxParallel: 10
stages:
- id: kinds-template
  kind: template
  compute: shared
  bindings:
  - name: RUN_DATE
    text: "${run.date}"
    fields:
    - "jobs['tables'].hiveJob.scriptVariables['day']"
uploads:
- uri: gs://acme-staging/dpflow/b14d3b66fb30a9f8/main.py
  source: main.py
- uri: gs://acme-staging/dpflow/d2880aab4df51835/util.zip
  source: util
