image:
  repository: kube-hpa.local/kube-hpa-controller
  # The default is the chart's appVersion, with _ for +.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads, and the others stand by.
replicas: 2

# The webhook lets kube-hpa serve native HPAs that have the label kube-hpa.io/enabled. Without it, only the custom kind works.
webhook:
  enabled: true
  # GKE's firewall lets the API server reach this port. With hostNetwork it is the kubelet's, so choose another.
  port: 10250
  # The users under which Kubernetes' own controller writes.
  stockUsers:
  - system:serviceaccount:kube-system:horizontal-pod-autoscaler
  - system:kube-controller-manager
  - system:vpa-recommender
  # The kinds of target. If your cluster refuses the wildcard, list them: deployments.apps, statefulsets.apps, ...
  targets: ["*"]
# For an API server that cannot reach the network of the pods.
hostNetwork: false

# Where the annotation kube-hpa.io/sources may take metrics from.
sources:
  # The pods' own metrics pages.
  pods: true
  prometheus:
    url: ""
    # A Secret whose key config.yaml has TLS, tokens and headers. Its other keys are files beside that.
    configSecret: ""
    # HPAs in these namespaces may query every series. Any other sees only those of its namespace.
    trustedNamespaces: []

# More flags for kube-hpa-controller, such as --horizontal-pod-autoscaler-sync-period=10s.
args: []
# This GOGC takes a quarter off the memory, for a little more CPU.
env:
- {name: GOGC, value: "50"}

# There is no memory limit, because the need grows with the cluster's pods and HPAs.
resources:
  requests:
    cpu: 100m
    memory: 300Mi

# The image has a user of its own, so that OpenShift can assign another.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# Labels for every object but the CRDs.
commonLabels: {}
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}

# These give the controller the priority of kube-controller-manager in the API server.
flowSchemas: true
# A volume with a newer time zone database than the controller carries, such as hostPath: {path: /usr/share/zoneinfo}.
zoneinfo: {}

monitoring:
  # A ServiceMonitor, with certificates for both ends of the scrape. This and the next need the Prometheus Operator.
  serviceMonitor: false
  # The alerts, as a PrometheusRule.
  prometheusRule: false
  # The dashboard, as a ConfigMap for Grafana's sidecar.
  dashboard: false
  # The labels by which your Prometheus selects them, such as release: kube-prometheus-stack.
  labels: {}

# Set this to false if your policies cover only native HPAs. The roles edit and admin can then only read the custom kind.
editorsMayUseCustomKind: true
# Set this to false if you apply crds.yaml yourself.
crds: true
# Makes the namespace a part of the output, for helm template. With helm install, use --create-namespace.
createNamespace: false
