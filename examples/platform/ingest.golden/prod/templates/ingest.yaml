# dpflow golden file: update it through its test, not by hand.
id: ingest
labels:
  env: prod
  team: data-eng
placement:
  managedCluster:
    clusterName: etl
    config:
      gceClusterConfig:
        subnetworkUri: analytics
        serviceAccount: pipelines@acme-prod.iam.gserviceaccount.com
      masterConfig:
        machineTypeUri: n2-standard-4
      workerConfig:
        numInstances: 8
        machineTypeUri: n2-standard-8
      secondaryWorkerConfig:
        numInstances: 8
        preemptibility: SPOT
      softwareConfig:
        imageVersion: 2.3-debian12
        properties:
          spark:spark.stage.maxConsecutiveAttempts: "10"
          spark:spark.task.maxFailures: "10"
      metastoreConfig:
        dataprocMetastoreService: projects/acme-prod/locations/europe-west1/services/central
jobs:
- stepId: load-catalog-brands
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - catalog.brands
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-catalog-bundles
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - catalog.bundles
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-catalog-categories
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - catalog.categories
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-catalog-products
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - catalog.products
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-catalog-reviews
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - catalog.reviews
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-catalog-variants
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - catalog.variants
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-crm-accounts
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - crm.accounts
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-crm-addresses
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - crm.addresses
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-crm-consents
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - crm.consents
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-crm-contacts
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - crm.contacts
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-crm-customers
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - crm.customers
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-crm-leads
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - crm.leads
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-crm-surveys
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - crm.surveys
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-crm-tickets
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - crm.tickets
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-finance-budgets
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - finance.budgets
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-finance-cost_centres
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - finance.cost_centres
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-finance-currencies
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - finance.currencies
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-finance-ledger_entries
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - finance.ledger_entries
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-finance-tax_rates
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - finance.tax_rates
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-hr-departments
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - hr.departments
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-hr-employees
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - hr.employees
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-hr-shifts
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - hr.shifts
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-sales-carts
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.carts
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-sales-coupons
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.coupons
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-sales-invoices
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.invoices
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-sales-order_lines
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.order_lines
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-sales-orders
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.orders
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-sales-payments
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.payments
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-sales-price_lists
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.price_lists
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-sales-promotions
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.promotions
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-sales-refunds
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.refunds
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-sales-returns
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - sales.returns
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-supply-carriers
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - supply.carriers
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-supply-deliveries
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - supply.deliveries
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-supply-purchase_orders
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - supply.purchase_orders
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-supply-shipments
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - supply.shipments
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-supply-stock_levels
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - supply.stock_levels
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-supply-stock_moves
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - supply.stock_moves
    - --mode
    - incremental
    - --date
    - "2000-01-01"
- stepId: load-supply-suppliers
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - supply.suppliers
    - --mode
    - full
    - --date
    - "2000-01-01"
- stepId: load-supply-warehouses
  pysparkJob:
    mainPythonFileUri: gs://acme-lake/jobs/load_table.py
    args:
    - supply.warehouses
    - --mode
    - full
    - --date
    - "2000-01-01"
parameters:
- name: RUN_DATE
  fields:
  - "jobs['load-catalog-brands'].pysparkJob.args[4]"
  - "jobs['load-catalog-bundles'].pysparkJob.args[4]"
  - "jobs['load-catalog-categories'].pysparkJob.args[4]"
  - "jobs['load-catalog-products'].pysparkJob.args[4]"
  - "jobs['load-catalog-reviews'].pysparkJob.args[4]"
  - "jobs['load-catalog-variants'].pysparkJob.args[4]"
  - "jobs['load-crm-accounts'].pysparkJob.args[4]"
  - "jobs['load-crm-addresses'].pysparkJob.args[4]"
  - "jobs['load-crm-consents'].pysparkJob.args[4]"
  - "jobs['load-crm-contacts'].pysparkJob.args[4]"
  - "jobs['load-crm-customers'].pysparkJob.args[4]"
  - "jobs['load-crm-leads'].pysparkJob.args[4]"
  - "jobs['load-crm-surveys'].pysparkJob.args[4]"
  - "jobs['load-crm-tickets'].pysparkJob.args[4]"
  - "jobs['load-finance-budgets'].pysparkJob.args[4]"
  - "jobs['load-finance-cost_centres'].pysparkJob.args[4]"
  - "jobs['load-finance-currencies'].pysparkJob.args[4]"
  - "jobs['load-finance-ledger_entries'].pysparkJob.args[4]"
  - "jobs['load-finance-tax_rates'].pysparkJob.args[4]"
  - "jobs['load-hr-departments'].pysparkJob.args[4]"
  - "jobs['load-hr-employees'].pysparkJob.args[4]"
  - "jobs['load-hr-shifts'].pysparkJob.args[4]"
  - "jobs['load-sales-carts'].pysparkJob.args[4]"
  - "jobs['load-sales-coupons'].pysparkJob.args[4]"
  - "jobs['load-sales-invoices'].pysparkJob.args[4]"
  - "jobs['load-sales-order_lines'].pysparkJob.args[4]"
  - "jobs['load-sales-orders'].pysparkJob.args[4]"
  - "jobs['load-sales-payments'].pysparkJob.args[4]"
  - "jobs['load-sales-price_lists'].pysparkJob.args[4]"
  - "jobs['load-sales-promotions'].pysparkJob.args[4]"
  - "jobs['load-sales-refunds'].pysparkJob.args[4]"
  - "jobs['load-sales-returns'].pysparkJob.args[4]"
  - "jobs['load-supply-carriers'].pysparkJob.args[4]"
  - "jobs['load-supply-deliveries'].pysparkJob.args[4]"
  - "jobs['load-supply-purchase_orders'].pysparkJob.args[4]"
  - "jobs['load-supply-shipments'].pysparkJob.args[4]"
  - "jobs['load-supply-stock_levels'].pysparkJob.args[4]"
  - "jobs['load-supply-stock_moves'].pysparkJob.args[4]"
  - "jobs['load-supply-suppliers'].pysparkJob.args[4]"
  - "jobs['load-supply-warehouses'].pysparkJob.args[4]"
  description: The day of the run, as YYYY-MM-DD
  validation:
    regex:
      regexes:
      - "\\d{4}-\\d{2}-\\d{2}"
dagTimeout: 14400s
