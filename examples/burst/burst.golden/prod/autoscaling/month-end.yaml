# dpflow golden file: update it through its test, not by hand.
id: month-end
basicAlgorithm:
  yarnConfig:
    gracefulDecommissionTimeout: 3600s
    scaleUpFactor: 0.5
    scaleDownFactor: 0.2
  cooldownPeriod: 240s
workerConfig:
  minInstances: 2
  maxInstances: 2
secondaryWorkerConfig:
  maxInstances: 50
