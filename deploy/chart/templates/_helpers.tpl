{{- /* Names are fixed, because a cluster has room for one installation. */ -}}

{{- define "kube-hpa.selector" -}}
app.kubernetes.io/name: kube-hpa
{{- end }}

{{- define "kube-hpa.labels" -}}
{{ include "kube-hpa.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | quote }}
{{- with omit (.Values.commonLabels | default dict) "app.kubernetes.io/name" "app.kubernetes.io/version" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "kube-hpa.hasWebhook" -}}
{{- if (.Values.webhook).enabled }}true{{ end }}
{{- end }}

{{- /* A tag of digits alone comes from a values file as a float. */ -}}
{{- define "kube-hpa.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion }}
{{- $tag = kindIs "string" $tag | ternary $tag (int64 $tag | toString) }}
{{- .Values.image.repository }}:{{ $tag | replace "+" "_" }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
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
