# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: nightly-clicks
description: Cleans a day of clicks, groups them into sessions and updates the funnel.
project: acme-prod
region: us-central1
maxParallel: 10
schedule:
  cron: "30 2 * * *"
  timeZone: America/Chicago
retry:
  attempts: 2
  delay: 10m
stages:
- id: nightly-clicks
  kind: template
  compute: etl
  bindings:
  - name: RAW_CLICKS_DT_RUN_DATE_C294F4
    text: "gs://acme-lake/raw/clicks/dt=${date(run.date, \"-1d\", \"YYYY-MM-DD\")}"
    fields:
    - "jobs['clean'].pysparkJob.args[1]"
  - name: RUN_DATE
    text: "${run.date}"
    fields:
    - "jobs['sessions'].sparkJob.args[1]"
    - "jobs['funnel'].sparkSqlJob.scriptVariables['run_date']"
