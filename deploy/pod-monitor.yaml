# Makes the Prometheus operator scrape every replica. Add the labels that your Prometheus selects monitors by.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: { name: fleetwright, namespace: fleetwright-system }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: fleetwright }
  podMetricsEndpoints:
    - port: http
