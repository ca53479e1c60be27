apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.ops.example.com
spec:
  group: ops.example.com
  scope: Namespaced
  names: { kind: Backup, plural: backups }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                schedule: { type: string }
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: platform
  namespace: platform
spec:
  targetNamespaces: [platform]
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: backup-operator.v1.4.0
  namespace: platform
spec:
  displayName: Backup operator
  version: 1.4.0
  installModes:
    - { type: OwnNamespace, supported: true }
  customresourcedefinitions:
    owned:
      - { name: backups.ops.example.com, version: v1, kind: Backup }
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: backup-operator
          rules:
            - apiGroups: [ops.example.com]
              resources: [backups]
              verbs: [get, list, watch, update]
      deployments:
        - name: backup-operator
          spec:
            selector:
              matchLabels: { app: backup-operator }
            template:
              metadata:
                labels: { app: backup-operator }
              spec:
                serviceAccountName: backup-operator
                containers:
                  - name: operator
                    image: images.example.com/backup-operator:1.4.0
