# What the daemon needs whatever git holds: its inventory and its Lease.
apiVersion: v1
kind: ServiceAccount
metadata: { name: fleetwright, namespace: fleetwright-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: fleetwright, namespace: fleetwright-system }
rules:
  - { apiGroups: [""], resources: [configmaps], verbs: [get, list, create, update] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }
  - { apiGroups: [""], resources: [namespaces], resourceNames: [fleetwright-system], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: fleetwright, namespace: fleetwright-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fleetwright }
subjects:
  - { kind: ServiceAccount, name: fleetwright, namespace: fleetwright-system }
