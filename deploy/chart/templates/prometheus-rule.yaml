{{- if (.Values.monitoring).prometheusRule }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: kube-hpa
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.monitoringLabels" . | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}
