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
  endpoints:
  - port: https
    scheme: https
    # The label namespace is the HPA's, not the controller's.
    honorLabels: true
    # The certificate is self-signed. So the scrape does not send Prometheus' own token, but one that can only read metrics.
    tlsConfig: {insecureSkipVerify: true}
    authorization:
      credentials: {name: kube-hpa-scraper, key: token}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kube-hpa-scraper
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: kube-hpa-scraper
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: kube-hpa-scraper
---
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
- kind: ServiceAccount
  name: kube-hpa-scraper
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
