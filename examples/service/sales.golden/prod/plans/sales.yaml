# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: sales
project: acme-prod
region: us-central1
maxParallel: 10
params:
- name: shop
  description: The shop whose sales are loaded.
  pattern: "[a-z0-9]{1,20}"
stages:
- id: sales
  kind: template
  compute: etl
  bindings:
  - name: RAW_SHOP_DT_RUN_DATE_1E100B
    text: "gs://acme-lake/raw/${param.shop}/dt=${run.date}"
    fields:
    - "jobs['extract'].pysparkJob.args[0]"
- id: sales-publish
  kind: batch
  compute: small
  step: publish
  after:
  - sales
  bindings:
  - name: SHOP
    text: "${param.shop}"
    fields:
    - "pysparkBatch.args[0]"
  - name: RUN_DATE
    text: "${run.date}"
    fields:
    - "pysparkBatch.args[1]"
crossStageSteps:
- id: publish
  stage: sales-publish
  after:
  - extract
