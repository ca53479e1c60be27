apiVersion: v1
kind: Namespace
metadata:
  name: eksa-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
apiVersion: v1
kind: Namespace
metadata:
  name: clusters
