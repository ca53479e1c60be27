apiVersion: v1
metadata:
  name: payments
  annotations:
    fleetwright.dev/image-set: openshift-v4.19.3
    fleetwright.dev/credentials-secret: aws-payments
    fleetwright.dev/pull-secret: pull-secret
baseDomain: clusters.example.com
compute:
  - name: worker
    replicas: 4
    platform:
      aws:
        type: m6i.2xlarge
        zones: [eu-west-1a, eu-west-1b]
networking:
  machineNetwork:
    - cidr: 10.60.0.0/16
platform:
  aws:
    region: eu-west-1
