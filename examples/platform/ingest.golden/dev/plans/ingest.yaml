# dpflow golden file: update it through its test, not by hand.
formatVersion: 1
name: ingest
project: acme-dev
region: us-central1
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
    - "jobs['load-crm-leads'].pysparkJob.args[4]"
    - "jobs['load-crm-surveys'].pysparkJob.args[4]"
    - "jobs['load-crm-tickets'].pysparkJob.args[4]"
    - "jobs['load-finance-budgets'].pysparkJob.args[4]"
    - "jobs['load-finance-cost_centres'].pysparkJob.args[4]"
    - "jobs['load-finance-currencies'].pysparkJob.args[4]"
    - "jobs['load-finance-ledger_entries'].pysparkJob.args[4]"
    - "jobs['load-finance-tax_rates'].pysparkJob.args[4]"
    - "jobs['load-hr-departments'].pysparkJob.args[4]"
    - "jobs['load-hr-shifts'].pysparkJob.args[4]"
    - "jobs['load-sales-carts'].pysparkJob.args[4]"
    - "jobs['load-sales-coupons'].pysparkJob.args[4]"
    - "jobs['load-sales-invoices'].pysparkJob.args[4]"
    - "jobs['load-sales-order_lines'].pysparkJob.args[4]"
    - "jobs['load-sales-orders'].pysparkJob.args[4]"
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
