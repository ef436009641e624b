# What the service may know and dpflow does not leaves the rest to be judged.
config: # want cluster-no-idle-limit
  diagnosticBucket: acme-dumps # want api-unsupported
  softwareConfig: # want version-unpinned
    optionalComponents:
    - ALLOYDB_CONNECTOR # want api-unsupported
    - KYUUBI # want api-enum "Unless it is new"
---
basicAlgorithm:
  sparkStandaloneConfig: {scaleUpFactor: 1} # want api-unsupported
workerConfig: {maxInstances: 3} # want policy-scales-primaries
