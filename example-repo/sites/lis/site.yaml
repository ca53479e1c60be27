apiVersion: v1
kind: ConfigMap
metadata:
  name: site
  namespace: platform
data:
  SITE: lis
  TZ: Europe/Lisbon
  LOG_LEVEL: info
