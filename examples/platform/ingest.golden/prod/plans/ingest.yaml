# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: ingest
project: acme-prod
region: europe-west1
maxParallel: 10
schedule:
  cron: "0 1 * * *"
stages:
- id: ingest
  kind: template
  compute: etl
  bindings:
  - name: RUN_DATE
    text: "${run.date}"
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
- id: ingest-freshness
  kind: batch
  compute: batch
  step: freshness
  after:
  - ingest
crossStageSteps:
- id: freshness
  stage: ingest-freshness
  after:
  - load-catalog-brands
  - load-catalog-bundles
  - load-catalog-categories
  - load-catalog-products
  - load-catalog-reviews
  - load-catalog-variants
  - load-crm-accounts
  - load-crm-addresses
  - load-crm-consents
  - load-crm-contacts
  - load-crm-customers
  - load-crm-leads
  - load-crm-surveys
  - load-crm-tickets
  - load-finance-budgets
  - load-finance-cost_centres
  - load-finance-currencies
  - load-finance-ledger_entries
  - load-finance-tax_rates
  - load-hr-departments
  - load-hr-employees
  - load-hr-shifts
  - load-sales-carts
  - load-sales-coupons
  - load-sales-invoices
  - load-sales-order_lines
  - load-sales-orders
  - load-sales-payments
  - load-sales-price_lists
  - load-sales-promotions
  - load-sales-refunds
  - load-sales-returns
  - load-supply-carriers
  - load-supply-deliveries
  - load-supply-purchase_orders
  - load-supply-shipments
  - load-supply-stock_levels
  - load-supply-stock_moves
  - load-supply-suppliers
  - load-supply-warehouses
