# What it needs for the kinds in git. Remove the providers that you do not use, and add your other kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fleetwright }
rules:
  # To tell a kind that is not installed from one that cannot be read.
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list] }
  # Deleting a namespace takes the right to list all that it may hold, so that is left to people.
  - { apiGroups: [""], resources: [namespaces], verbs: [get, list, watch, create, patch] }
  # Add-ons need get on each cluster and on its kubeconfig Secret. That kubeconfig gives the rights in the cluster itself.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: &manage [get, list, watch, create, patch, delete]
  # Read before a deletion, to keep what a pod still uses, and what Kubernetes would delete with its owner.
  - { apiGroups: [""], resources: [pods, serviceaccounts, persistentvolumeclaims, persistentvolumes], verbs: [list] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list] }
  - { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [list] }
  - { apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list] }
  - { apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [list] }
  - { apiGroups: [argoproj.io], resources: [applications, applicationsets], verbs: [list] }
  # To tell a claim that waits for its first pod from one that is stuck.
  - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch] }
  # Cluster API, Google Cloud and Tanzu
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, clusterclasses, machinedeployments, machinepools, machinehealthchecks]
    verbs: *manage
  - apiGroups: [controlplane.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: *manage
  - { apiGroups: [cluster.x-k8s.io], resources: [machinesets], verbs: [list, watch] }
  # A Machine is deleted only for a replace approval.
  - { apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get, list, watch, delete] }
  - { apiGroups: [""], resources: [events], verbs: [list, watch] }
  # Tinkerbell and EKS Anywhere
  - { apiGroups: [tinkerbell.org], resources: [hardware], verbs: *manage }
  - { apiGroups: [bmc.tinkerbell.org], resources: [machines], verbs: *manage }
  - { apiGroups: [anywhere.eks.amazonaws.com], resources: ["*"], verbs: *manage }
  - { apiGroups: [tinkerbell.org], resources: [workflows], verbs: [list, watch] }
  # OpenShift
  - apiGroups: [hive.openshift.io]
    resources: [clusterdeployments, machinepools, clusterimagesets]
    verbs: *manage
  # Operators through OLM
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions, operatorgroups, subscriptions, catalogsources]
    verbs: *manage
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: fleetwright }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fleetwright }
subjects:
  - { kind: ServiceAccount, name: fleetwright, namespace: fleetwright-system }
