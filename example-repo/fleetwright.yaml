apiVersion: fleetwright.dev/v1
kind: Fleet
metadata:
  name: example
spec:
  targets:
    - name: ams
      paths: [common, sites/ams, cloud]
      addons:
        - paths: [addons]
      context: ams-mgmt
    - name: lis
      paths: [common, sites/lis]
      addons:
        - paths: [addons]
      context: lis-mgmt
  ignore:
    # An autoscaler may set this.
    - objects: Deployment.apps/platform/image-server
      fields: [/spec/replicas]
