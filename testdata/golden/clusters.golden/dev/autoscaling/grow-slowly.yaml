# dpflow golden file: update it through its test, not by hand.
id: grow-slowly
basicAlgorithm:
  yarnConfig:
    gracefulDecommissionTimeout: 5400s
    scaleUpFactor: 0.05
    scaleDownFactor: 1.0
    scaleUpMinWorkerFraction: 0.1
    scaleDownMinWorkerFraction: 0.2
  cooldownPeriod: 240s
workerConfig:
  minInstances: 4
  maxInstances: 4
  weight: 1
secondaryWorkerConfig:
  minInstances: 1
  maxInstances: 3
  weight: 3
labels:
  team: data
