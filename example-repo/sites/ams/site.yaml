apiVersion: v1
kind: ConfigMap
metadata:
  name: site
  namespace: platform
data:
  SITE: ams
  TZ: Europe/Amsterdam
  LOG_LEVEL: info
