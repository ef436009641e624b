# dpflow golden file: update it through its test, not by hand.
id: ledger-reports
placement:
  managedCluster:
    clusterName: reports
    config:
      gceClusterConfig:
        subnetworkUri: analytics
      masterConfig:
        machineTypeUri: n2-standard-4
      workerConfig:
        numInstances: 2
        machineTypeUri: n2-standard-4
      secondaryWorkerConfig:
        diskConfig:
          bootDiskSizeGb: 200
        preemptibility: SPOT
        instanceFlexibilityPolicy:
          instanceSelectionList:
          - machineTypes:
            - n2-standard-4
            - n2d-standard-4
      softwareConfig:
        imageVersion: 2.3-debian12
      autoscalingConfig:
        policyUri: projects/acme-prod/locations/europe-west1/autoscalingPolicies/month-end
jobs:
- stepId: report-emea
  pysparkJob:
    mainPythonFileUri: gs://acme-finance/jobs/ledger_report.py
    args:
    - --market
    - emea
    - --period
    - "2222-22"
- stepId: report-americas
  pysparkJob:
    mainPythonFileUri: gs://acme-finance/jobs/ledger_report.py
    args:
    - --market
    - americas
    - --period
    - "2222-22"
- stepId: report-apac
  pysparkJob:
    mainPythonFileUri: gs://acme-finance/jobs/ledger_report.py
    args:
    - --market
    - apac
    - --period
    - "2222-22"
- stepId: consolidate
  pysparkJob:
    mainPythonFileUri: gs://acme-finance/jobs/consolidate.py
    args:
    - gs://acme-finance/reports/2222-22
  prerequisiteStepIds:
  - report-emea
  - report-americas
  - report-apac
parameters:
- name: PERIOD
  fields:
  - "jobs['report-emea'].pysparkJob.args[3]"
  - "jobs['report-americas'].pysparkJob.args[3]"
  - "jobs['report-apac'].pysparkJob.args[3]"
  description: The month to report on, as YYYY-MM.
  validation:
    regex:
      regexes:
      - "[0-9]{4}-[0-9]{2}"
- name: ACME_FINANCE_REPORTS_PERIOD_8088CD
  fields:
  - "jobs['consolidate'].pysparkJob.args[0]"
  description: "Derived: gs://acme-finance/reports/${param.period}"
dagTimeout: 21600s
