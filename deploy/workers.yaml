# More workers beside bot.yaml, with the same image. They need DATABASE_URL in the Secret: see docs/install.md.
# Rendered from charts/ongrid by `npm run manifests`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ongrid-worker
  namespace: ongrid
  labels:
    app.kubernetes.io/instance: ongrid
    app.kubernetes.io/part-of: ongrid
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: ongrid-worker }
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: ongrid
        app.kubernetes.io/name: ongrid-worker
        app.kubernetes.io/part-of: ongrid
      annotations:
        prometheus.io/port: "3000"
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: ongrid
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 1000
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: ongrid
          image: registry.example/ongrid:0.1.0
          imagePullPolicy: IfNotPresent
          args: [serve, --role, worker]
          envFrom:
            - secretRef: { name: ongrid }
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  key: DATABASE_URL
                  name: ongrid
          ports:
            - { name: http, containerPort: 3000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          # Patient, since a restart in the middle of an incident helps nobody.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            limits:
              memory: 2Gi
            requests:
              cpu: 250m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/ongrid, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: settings, configMap: { name: ongrid } }
        - { name: tmp, emptyDir: {} }
