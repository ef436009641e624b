# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: inventory
project: acme-prod
region: us-central1
maxParallel: 10
stages:
- id: inventory-validate
  kind: batch
  compute: light
  step: validate
  bindings:
  - name: ACME_SUPPLY_FEEDS_RUN_DATE_04C8EB
    text: "gs://acme-supply/feeds/${run.date}"
    fields:
    - "pysparkBatch.args[0]"
- id: inventory
  kind: template
  compute: heavy
  after:
  - inventory-validate
  bindings:
  - name: RUN_DATE
    text: "${run.date}"
    fields:
    - "jobs['reconcile'].hiveJob.scriptVariables['day']"
    - "jobs['forecast'].pysparkJob.args[1]"
- id: inventory-export
  kind: batch
  compute: light
  step: export
  after:
  - inventory
  bindings:
  - name: RUN_DATE
    text: "${run.date}"
    fields:
    - "sparkSqlBatch.queryVariables['day']"
- id: inventory-alert
  kind: batch
  compute: light
  step: alert
  after:
  - inventory
crossStageSteps:
- id: reconcile
  stage: inventory
  after:
  - validate
- id: export
  stage: inventory-export
  after:
  - forecast
- id: alert
  stage: inventory-alert
  after:
  - forecast
