{{- /* Names are fixed, because a cluster has room for one installation. */ -}}

{{- define "kube-hpa.selector" -}}
app.kubernetes.io/name: kube-hpa
{{- end }}

{{- define "kube-hpa.labels" -}}
{{ include "kube-hpa.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
{{- end }}

{{- define "kube-hpa.monitoringLabels" -}}
{{ merge (include "kube-hpa.labels" . | fromYaml) (.Values.monitoring.labels | default dict) | toYaml }}
{{- end }}

{{- define "kube-hpa.serverName" -}}
kube-hpa-metrics.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "kube-hpa.subjects" -}}
subjects:
- kind: ServiceAccount
  name: kube-hpa
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
