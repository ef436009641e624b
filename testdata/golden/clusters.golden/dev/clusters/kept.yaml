# dpflow golden file: update it through its test, not by hand.
projectId: acme-dev
clusterName: kept
config:
  softwareConfig:
    imageVersion: 2.3-debian12
  lifecycleConfig:
    idleDeleteTtl: 28800s
