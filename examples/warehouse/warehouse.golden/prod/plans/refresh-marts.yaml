# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: refresh-marts
project: acme-prod
region: us-east1
maxParallel: 10
schedule:
  cron: "0 * * * *"
stages:
- id: refresh-marts
  kind: template
  compute: warehouse
