image:
  # The name that `tools/package image` gives it. Change it if you push the image to a registry.
  repository: localhost/headroom
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Keys of headroomd.yaml(5). The chart sets hostRoot, httpAddress, probesOnly, and those of the report port and of gRPC over TCP.
# taint, resourceTopology, kubeletUrl and socketGroup each add the rights that they need.
config:
  interval: 15s
  horizon: 15m
  dryRun: false
  taint: false
  extendedResource: false
  silences: []

# The address that the pod listens on. Use "[::]" in an IPv6 cluster.
listenHost: 0.0.0.0

http:
  port: 9477

# /metrics names every tenant's pods, and so is off until you say who may read it. Each item is a NetworkPolicy's peer:
#   - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
#     podSelector: {matchLabels: {app.kubernetes.io/name: prometheus}}
metrics:
  scrapers: []

# The port behind `kubectl headroom report NODE`, on the pod's loopback. The Role NAME-reader may forward to it.
report:
  enabled: true
  port: 9479

# The ClusterRole NAME-user, bound to nobody: what a person needs to read for `kubectl headroom`.
userRole:
  enabled: false

# gRPC over TCP, with mutual TLS, and a headless Service through which to find each node's agent.
grpc:
  enabled: false
  port: 9478
  # Also listen on this port of the node.
  hostPort: null
  # A Secret with tls.crt, tls.key, and in ca.crt the authority that signs clients.
  secretName: ""
  # Have cert-manager write that Secret, by default as NAME-tls, for the Service's name: NAME.NAMESPACE.svc.
  certificate:
    enabled: false
    # Every client certificate from this issuer's authority may call the agents, so give Headroom one of its own.
    issuerRef:
      name: ""
      kind: Issuer

# No CPU: even 10m can cost Guaranteed pods a whole core. The other requests are never exceeded, which with the
# priority below puts the agent last in every order of eviction.
resources:
  requests:
    memory: 128Mi
    ephemeral-storage: 64Mi
  limits:
    memory: 128Mi

# Default: a class of the chart's own, the highest that a user can make, which never preempts. With
# system-node-critical the agent is never evicted at all, but takes another pod's place on a full node.
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
affinity: {}
podAnnotations: {}
podLabels: {}
maxUnavailable: 10%

# Confines each agent to Headroom's own fields of its own Node. Left out before Kubernetes 1.30.
admissionPolicy:
  enabled: true

# Adds the workload-partitioning annotations and the right to the privileged SCC. Also on when the cluster is OpenShift.
openshift:
  enabled: false

# A second scheduler that asks headroom-extender, for pods with this schedulerName. See docs/scheduling.md.
scheduler:
  enabled: false
  name: headroom
  replicas: 1
  # A refused pod that no event wakes is tried again after this, at a sweep that runs every 30 s. Empty: 5 minutes.
  retryAfter: 5s
  image:
    # Kubernetes' own image of kube-scheduler, from wherever your cluster pulls it.
    repository: ""
    # Default: the cluster's version.
    tag: ""
  resources:
    requests:
      memory: 128Mi
  extenderResources:
    requests:
      memory: 64Mi
    limits:
      memory: 512Mi
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []

# A PodMonitor for the Prometheus operator.
podMonitor:
  enabled: false
  interval: 30s
  labels: {}

# The alert rules, as a PrometheusRule. They expect the job and instance labels that the PodMonitor gives.
prometheusRule:
  enabled: false
  labels: {}
  # Where you serve the folder docs/. Each alert's runbook_url then leads there.
  manualUrl: ""

# The dashboard, as a ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  # Default: the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"

# Render the Namespace too. For `helm template`: `helm install` needs it to exist beforehand.
createNamespace: false
