apiVersion: apps/v1
kind: Deployment
metadata: { name: fleetwright, namespace: fleetwright-system }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: fleetwright }
  template:
    metadata:
      labels: { app.kubernetes.io/name: fleetwright }
      # For a Prometheus that finds pods by their annotations. deploy/pod-monitor.yaml is for its operator.
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8080" }
    spec:
      serviceAccountName: fleetwright
      # A Service named fleetwright would set FLEETWRIGHT_PORT and more.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: fleetwright }
      containers:
        - name: fleetwright
          # Set your own image with `kustomize edit set image`.
          image: fleetwright.invalid/fleetwright
          args: [run, --leader-elect]
          # FLEETWRIGHT_REPO, and any other flag's twin.
          envFrom:
            - configMapRef: { name: settings }
          ports:
            - { name: http, containerPort: 8080 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
            - { name: credentials, mountPath: /etc/fleetwright, readOnly: true }
      volumes:
        - name: scratch
          emptyDir: { sizeLimit: 2Gi }
        - name: credentials
          secret: { secretName: credentials, defaultMode: 0440 }
---
apiVersion: v1
kind: Service
metadata: { name: fleetwright, namespace: fleetwright-system }
spec:
  selector: { app.kubernetes.io/name: fleetwright }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: fleetwright, namespace: fleetwright-system }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: fleetwright }
