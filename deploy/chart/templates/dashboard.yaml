{{- if (.Values.monitoring).dashboard }}
# Grafana's sidecar finds this by its label.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-hpa-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "kube-hpa.monitoringLabels" . | fromYaml) (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  kube-hpa.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
