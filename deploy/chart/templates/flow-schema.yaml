{{- /* A service account is otherwise in workload-low, which any tenant can fill. These are the levels of kube-controller-manager. */ -}}
{{- if ne (toString .Values.flowSchemas) "false" }}
{{- range $level, $precedence := dict "leader-election" 250 "workload-high" 950 }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: kube-hpa-{{ $level }}
  labels:
    {{- include "kube-hpa.labels" $ | nindent 4 }}
spec:
  matchingPrecedence: {{ $precedence }}
  priorityLevelConfiguration: {name: {{ $level }}}
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: kube-hpa, namespace: {{ $.Release.Namespace | quote }}}
    {{- if eq $level "leader-election" }}
    resourceRules:
    - {verbs: [get, create, update, patch], apiGroups: [coordination.k8s.io], resources: [leases], namespaces: [{{ $.Release.Namespace | quote }}]}
    {{- else }}
    resourceRules:
    - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
    {{- end }}
{{- end }}
{{- end }}
