# Serves the operating system images that new servers are installed from.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: image-server
  namespace: platform
spec:
  replicas: 2
  selector:
    matchLabels: {app: image-server}
  template:
    metadata:
      labels: {app: image-server}
    spec:
      containers:
        - name: server
          image: images.example.com/platform/image-server:1.4.0
          envFrom:
            - configMapRef:
                name: site
          ports:
            - name: http
              containerPort: 8080
          resources:
            requests: {cpu: 100m, memory: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: image-server
  namespace: platform
spec:
  selector:
    app: image-server
  ports:
    - name: http
      port: 80
      targetPort: http
