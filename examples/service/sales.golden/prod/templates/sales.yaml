# dpflow golden file: update it through its test, not by hand.
id: sales
placement:
  managedCluster:
    clusterName: etl
    config:
      workerConfig:
        machineTypeUri: n2-highmem-4
      softwareConfig:
        imageVersion: 2.3-debian12
jobs:
- stepId: extract
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/extract.py
    args:
    - gs://acme-lake/raw/x/dt=2000-01-01
parameters:
- name: RAW_SHOP_DT_RUN_DATE_1E100B
  fields:
  - "jobs['extract'].pysparkJob.args[0]"
  description: "Derived: gs://acme-lake/raw/${param.shop}/dt=${run.date}"
dagTimeout: 7200s
