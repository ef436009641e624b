# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: churn
project: acme-prod
region: us-central1
maxParallel: 10
stages:
- id: churn-features
  kind: batch
  compute: elastic
  step: features
  bindings:
  - name: RUN_DATE
    text: "${run.date}"
    fields:
    - "pysparkBatch.args[1]"
- id: churn-join
  kind: batch
  compute: shuffle
  step: join
  after:
  - churn-features
- id: churn-score
  kind: batch
  compute: scoring
  step: score
  after:
  - churn-join
  bindings:
  - name: ML_SCORES_DT_RUN_DATE_C82AFB
    text: "gs://acme-ml/scores/dt=${run.date}"
    fields:
    - "pysparkBatch.args[1]"
crossStageSteps:
- id: join
  stage: churn-join
  after:
  - features
- id: score
  stage: churn-score
  after:
  - join
