# allow: version-unpinned
dagTimeout: 7200s
placement:
  managedCluster:
    clusterName: etl
    config:
      lifecycleConfig:
        autoDeleteTtl: 3600s # want no-effect "less than the run's timeout of 2h"
        idleDeleteTtl: 3601s # want no-effect "never reached"
        idleStopTtl: 3600s
        autoStopTtl: 7200s # want no-effect "never reached"
jobs: [{stepId: load, sparkJob: {mainClass: a.B}}]
---
config:
  lifecycleConfig:
    autoDeleteTime: 2024-05-01T00:00:00Z # want duration-range "2024-05-01"
    autoStopTime: 2099-05-01T00:00:00Z
