# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: order
description: Loads each table, then sums them up.
maxParallel: 2
retry:
  attempts: 3
  delay: 5m
stages:
- id: order
  kind: template
  compute: etl
  bindings:
  - name: RUN_ID
    text: "${run.id}"
    fields:
    - "placement.managedCluster.labels['run']"
- id: order-score
  kind: batch
  compute: small
  step: score
  after:
  - order
- id: order-late
  kind: template
  compute: etl
  after:
  - order-score
  bindings:
  - name: RUN_ID
    text: "${run.id}"
    fields:
    - "placement.managedCluster.labels['run']"
crossStageSteps:
- id: score
  stage: order-score
  after:
  - sum
- id: report
  stage: order-late
  after:
  - score
