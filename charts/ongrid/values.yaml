# See docs/install.md.

image:
  # Required. No image is published: build the Dockerfile, and name yours.
  repository: ""
  # The chart's appVersion if empty. It may end in @sha256:….
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The variables of docs/configuration.md come from these three. `env` goes before `secretEnv`, and that before the Secret.

# A Secret of your own. Each of its keys becomes a variable.
existingSecret: ""
# Variables that the chart keeps in a Secret. Helm stores them with the release too.
secretEnv: {}
# Variables as plain text, or from one key of a Secret. With no DATABASE_URL, the database is embedded.
env: {}
#  ONGRID_CHANNELS: C0123ABCDEF
#  DATABASE_URL: { secretKeyRef: { name: ongrid-db-app, key: uri } }
#  REDIS_URL: redis://redis:6379
#  NEO4J_URI: neo4j://neo4j:7687
#  NEO4J_PASSWORD: { secretKeyRef: { name: neo4j, key: password } }

# Secrets of your own that hold files, such as SSH keys. Each is mounted at /etc/ongrid/secrets/NAME.
secretMounts: []

# ongrid.yaml. Each action that `approvals` turns on in this cluster gets its role, in those namespaces alone.
config:
  clusters:
    - name: main # what reports call this cluster
      context: inClusterContext # the pod's own ServiceAccount
#  approvals:
#    approvers: [U0123ABCDEF]
#    rollback: [shop]

# Your team's own: file names with their text, or a ConfigMap that holds them.
declarations: { files: {}, existingConfigMap: "" }
playbooks: { files: {}, existingConfigMap: "" }
personas: { files: {}, existingConfigMap: "" }

# The embedded database's volume. Uninstalling leaves its claim.
persistence:
  # Turn it off only with DATABASE_URL.
  enabled: true
  size: 10Gi
  # The cluster's default if empty.
  storageClass: ""
  existingClaim: ""

bot:
  # More than one needs DATABASE_URL, and no volume.
  replicas: 1
  resources:
    requests: { cpu: 250m, memory: 1Gi }
    limits: { memory: 2Gi }

workers:
  # They need DATABASE_URL. With any, the bot only takes requests in and keeps the history.
  replicas: 0
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }

serviceAccount:
  create: true
  # The release's full name if empty.
  name: ""
  annotations: {}

rbac:
  create: true
  # If false, it reads only the `namespaces` of this cluster in config.clusters, and no Nodes or volumes.
  clusterWide: true
  # More API groups to list and watch, such as example.com.
  readGroups: []

# Both need the Prometheus Operator, and the labels that your Prometheus selects.
serviceMonitor: { enabled: false, interval: 30s, labels: {} }
prometheusRule: { enabled: false, labels: {}, alertLabels: {} }

# For every pod.
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
extraVolumes: []
extraVolumeMounts: []
