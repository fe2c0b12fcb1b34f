{{- if include "kube-hpa.hasWebhook" . }}
{{- $stock := printf "request.userInfo.username in %s" (toJson .Values.webhook.stockUsers) }}
{{- $invitation := printf "request.userInfo.username == 'system:serviceaccount:%s:kube-hpa' && has(request.options.fieldManager) && request.options.fieldManager == 'kube-hpa-invitation'" .Release.Namespace }}
{{- $status := list (dict "operations" (list "UPDATE") "apiGroups" (list "autoscaling") "apiVersions" (list "v2") "resources" (list "horizontalpodautoscalers/status")) }}
{{- $events := list (dict "operations" (list "CREATE" "UPDATE") "apiGroups" (list "") "apiVersions" (list "v1") "resources" (list "events")) }}
{{- $scales := list }}
{{- range .Values.webhook.targets }}
{{- $parts := splitn "." 2 . }}
{{- $group := eq . "*" | ternary "*" ($parts._1 | default "") }}
{{- $scales = append $scales (dict "operations" (list "UPDATE") "apiGroups" (list $group) "apiVersions" (list "*") "resources" (list (print $parts._0 "/scale")) "scope" "Namespaced") }}
{{- end }}
{{- $label := "kube-hpa.io/enabled" }}
{{- $labelled := dict "matchExpressions" (list (dict "key" $label "operator" "Exists") (dict "key" $label "operator" "NotIn" "values" (list "false" "dry-run"))) }}
{{- $unlabelled := dict "matchExpressions" (list (dict "key" $label "operator" "DoesNotExist")) }}
{{- $hooks := dict
  "scale" (dict "path" "/scale" "when" $stock "rules" $scales)
  "scale-down" (dict "path" "/scale" "when" (print $stock " && object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)") "rules" $scales)
  "status" (dict "path" "/status" "when" (print $stock " || " $invitation) "rules" $status "objectSelector" $labelled)
  "status-by-namespace" (dict "path" "/status" "when" (print $stock " || " $invitation) "rules" $status "objectSelector" $unlabelled "namespaceSelector" $labelled)
  "event" (dict "path" "/event" "when" (print $stock " && object.involvedObject.?kind.orValue('') == 'HorizontalPodAutoscaler' && object.?reason.orValue('') != 'SuccessfulRescale'") "rules" $events)
}}
# This sets aside the writes of Kubernetes' own controller, for the HPAs that kube-hpa serves. If it fails, they go through.
# A scale-down has two tries, since a replica that dies takes its requests with it, and the pods would be gone.
# The API server sends it nobody else's request. The controller fills in the caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kube-hpa-webhook
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
webhooks:
{{- range $name, $hook := $hooks }}
- name: {{ $name }}.kube-hpa.io
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  timeoutSeconds: 1
  sideEffects: NoneOnDryRun
  clientConfig:
    service: {namespace: {{ $.Release.Namespace | quote }}, name: kube-hpa-webhook, path: {{ $hook.path }}, port: 443}
  matchConditions:
  - name: is-stock
    expression: {{ quote $hook.when }}
  {{- pick $hook "rules" "objectSelector" "namespaceSelector" | toYaml | nindent 2 }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: kube-hpa-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "kube-hpa.selector" . | nindent 4 }}
  ports:
  - {name: webhook, port: 443, targetPort: webhook, protocol: TCP}
---
# The controller keeps the webhook's certificate here, and renews it.
apiVersion: v1
kind: Secret
metadata:
  name: kube-hpa-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
{{- end }}
