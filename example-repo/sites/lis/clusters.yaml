# One bare-metal cluster for each row of the table. They take their servers from hardware.csv.
apiVersion: fleetwright.dev/v1
kind: ClusterSet
metadata: { name: lis }
spec:
  template: templates/bare-metal.yaml
  table: sites/lis/clusters.csv
  variables:
    KUBERNETES_VERSION: "1.33"
    MANAGEMENT_CLUSTER: lis-mgmt
    TINKERBELL_IP: 10.20.0.5
