{{- if (.Values.monitoring).serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: kube-hpa
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.monitoringLabels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "kube-hpa.selector" . | nindent 6 }}
      kube-hpa.io/serves: metrics
  endpoints:
  - port: https
    scheme: https
    # The label namespace is the HPA's, not the controller's.
    honorLabels: true
    tlsConfig:
      serverName: {{ include "kube-hpa.serverName" . }}
      ca:
        secret: {name: kube-hpa-metrics-tls, key: ca.crt}
      cert:
        secret: {name: kube-hpa-metrics-tls, key: scraper.crt}
      keySecret: {name: kube-hpa-metrics-tls, key: scraper.key}
---
# The controller asks the API server what the user in the scraper's certificate may do.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:scraper
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-hpa:scraper
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kube-hpa:scraper"}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: "kube-hpa:scraper"}
{{- end }}
