# dpflow golden file: update it through its test, not by hand.
id: refresh-marts
placement:
  clusterSelector:
    clusterLabels:
      goog-dataproc-cluster-name: warehouse
jobs:
- stepId: merge
  sparkSqlJob:
    queryFileUri: gs://acme-warehouse/sql/merge_orders.sql
- stepId: summary
  trinoJob:
    queryFileUri: gs://acme-warehouse/sql/daily_summary.sql
    clientTags:
    - scheduled
  prerequisiteStepIds:
  - merge
dagTimeout: 2700s
