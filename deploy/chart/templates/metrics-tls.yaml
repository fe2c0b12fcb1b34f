{{- if (.Values.monitoring).serviceMonitor }}
# The pods and Prometheus know each other by these certificates. Nothing else trusts their CA, whose key is not kept.
apiVersion: v1
kind: Secret
metadata:
  name: kube-hpa-metrics-tls
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
data:
  {{- with (lookup "v1" "Secret" .Release.Namespace "kube-hpa-metrics-tls").data }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  {{- $days := 3650 }}
  {{- $name := include "kube-hpa.serverName" . }}
  {{- $ca := genCA "kube-hpa-metrics" $days }}
  {{- $server := genSignedCert "kube-hpa-controller" nil (list $name) $days $ca }}
  {{- $scraper := genSignedCert "kube-hpa:scraper" nil nil $days $ca }}
  ca.crt: {{ b64enc $ca.Cert }}
  server.crt: {{ b64enc $server.Cert }}
  server.key: {{ b64enc $server.Key }}
  scraper.crt: {{ b64enc $scraper.Cert }}
  scraper.key: {{ b64enc $scraper.Key }}
  {{- end }}
{{- end }}
