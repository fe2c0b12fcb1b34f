image:
  repository: kube-hpa.local/kube-hpa-controller
  # The default is the chart's appVersion, with _ for +.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads, and the others stand by.
replicas: 2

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

# Makes the namespace a part of the output, for helm template. With helm install, use --create-namespace.
createNamespace: false
