# Every cluster gets this. Put a CNI, storage and monitoring beside it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-facts
  namespace: default
data:
  CLUSTER: ${cluster.name}
