# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: shapes
project: acme-dev
region: us-central1
maxParallel: 10
stages:
- id: shapes
  kind: template
  compute: everything
- id: shapes-kept
  kind: template
  compute: kept
- id: shapes-by_labels
  kind: template
  compute: by_labels
- id: shapes-by_name
  kind: template
  compute: by_name
- id: shapes-plain
  kind: template
  compute: plain
- id: shapes-single_node
  kind: template
  compute: single_node
