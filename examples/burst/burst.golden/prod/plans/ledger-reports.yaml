# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: ledger-reports
project: acme-prod
region: europe-west1
maxParallel: 10
params:
- name: period
  description: The month to report on, as YYYY-MM.
  pattern: "[0-9]{4}-[0-9]{2}"
stages:
- id: ledger-reports
  kind: template
  compute: reports
  bindings:
  - name: PERIOD
    text: "${param.period}"
    fields:
    - "jobs['report-emea'].pysparkJob.args[3]"
    - "jobs['report-americas'].pysparkJob.args[3]"
    - "jobs['report-apac'].pysparkJob.args[3]"
  - name: ACME_FINANCE_REPORTS_PERIOD_8088CD
    text: "gs://acme-finance/reports/${param.period}"
    fields:
    - "jobs['consolidate'].pysparkJob.args[0]"
