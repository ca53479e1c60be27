# One cluster on Google Cloud for each row of the table.
apiVersion: fleetwright.dev/v1
kind: ClusterSet
metadata: { name: google }
spec:
  template: templates/google.yaml
  table: cloud/google.csv
  variables:
    KUBERNETES_VERSION: v1.33.4
    GCP_PROJECT: example-reports
    WORKER_MACHINE_COUNT: "2"
