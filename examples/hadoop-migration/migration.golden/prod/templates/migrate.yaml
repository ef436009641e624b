# dpflow golden file: update it through its test, not by hand.
id: migrate
placement:
  managedCluster:
    clusterName: migration
    config:
      gceClusterConfig:
        subnetworkUri: hybrid
      masterConfig:
        machineTypeUri: n2-standard-4
      workerConfig:
        numInstances: 4
        machineTypeUri: n2-standard-8
      softwareConfig:
        imageVersion: 2.3-debian12
      metastoreConfig:
        dataprocMetastoreService: projects/acme-prod/locations/europe-west4/services/central
jobs:
- stepId: copy-customers
  hadoopJob:
    mainClass: org.apache.hadoop.tools.DistCp
    args:
    - -update
    - -m
    - "20"
    - -bandwidth
    - "10"
    - hdfs://namenode.corp.example.com:8020/warehouse/customers
    - gs://acme-migration/landing/customers
- stepId: copy-orders
  hadoopJob:
    mainClass: org.apache.hadoop.tools.DistCp
    args:
    - -update
    - -m
    - "20"
    - -bandwidth
    - "10"
    - hdfs://namenode.corp.example.com:8020/warehouse/orders
    - gs://acme-migration/landing/orders
- stepId: copy-shipments
  hadoopJob:
    mainClass: org.apache.hadoop.tools.DistCp
    args:
    - -update
    - -m
    - "20"
    - -bandwidth
    - "10"
    - hdfs://namenode.corp.example.com:8020/warehouse/shipments
    - gs://acme-migration/landing/shipments
- stepId: declare-customers
  hiveJob:
    queryFileUri: gs://acme-migration/ddl/customers.hql
    scriptVariables:
      location: gs://acme-migration/landing/customers
  prerequisiteStepIds:
  - copy-customers
- stepId: declare-orders
  hiveJob:
    queryFileUri: gs://acme-migration/ddl/orders.hql
    scriptVariables:
      location: gs://acme-migration/landing/orders
  prerequisiteStepIds:
  - copy-orders
- stepId: declare-shipments
  hiveJob:
    queryFileUri: gs://acme-migration/ddl/shipments.hql
    scriptVariables:
      location: gs://acme-migration/landing/shipments
  prerequisiteStepIds:
  - copy-shipments
- stepId: rewrite-customers
  sparkJob:
    mainClass: com.acme.migration.ToParquet
    args:
    - legacy.customers
    - gs://acme-lake/tables/customers
    jarFileUris:
    - gs://acme-migration/jars/migration_2.12-1.0.0.jar
    properties:
      spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version: "2"
      spark.sql.adaptive.coalescePartitions.enabled: "true"
      spark.sql.adaptive.enabled: "true"
      spark.sql.adaptive.skewJoin.enabled: "true"
  prerequisiteStepIds:
  - declare-customers
- stepId: rewrite-orders
  sparkJob:
    mainClass: com.acme.migration.ToParquet
    args:
    - legacy.orders
    - gs://acme-lake/tables/orders
    jarFileUris:
    - gs://acme-migration/jars/migration_2.12-1.0.0.jar
    properties:
      spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version: "2"
      spark.sql.adaptive.coalescePartitions.enabled: "true"
      spark.sql.adaptive.enabled: "true"
      spark.sql.adaptive.skewJoin.enabled: "true"
  prerequisiteStepIds:
  - declare-orders
- stepId: rewrite-shipments
  sparkJob:
    mainClass: com.acme.migration.ToParquet
    args:
    - legacy.shipments
    - gs://acme-lake/tables/shipments
    jarFileUris:
    - gs://acme-migration/jars/migration_2.12-1.0.0.jar
    properties:
      spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version: "2"
      spark.sql.adaptive.coalescePartitions.enabled: "true"
      spark.sql.adaptive.enabled: "true"
      spark.sql.adaptive.skewJoin.enabled: "true"
  prerequisiteStepIds:
  - declare-shipments
dagTimeout: 43200s
