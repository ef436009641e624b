# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: migrate
project: acme-prod
region: europe-west4
maxParallel: 10
stages:
- id: migrate
  kind: template
  compute: migration
