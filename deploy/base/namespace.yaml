apiVersion: v1
kind: Namespace
metadata:
  name: fleetwright-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
