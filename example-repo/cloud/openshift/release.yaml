apiVersion: hive.openshift.io/v1
kind: ClusterImageSet
metadata:
  name: openshift-v4.19.3
spec:
  releaseImage: images.example.com/openshift/release:4.19.3-x86_64
