# view, edit and admin cover this kind as they cover the native one. Each of them includes the one before.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:aggregate-to-view
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [horizontalpodautoscalers, horizontalpodautoscalers/status, loadhistories]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:aggregate-to-edit
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
{{- if ne (toString .Values.editorsMayUseCustomKind) "false" }}
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [horizontalpodautoscalers]
  verbs: [create, update, patch, delete, deletecollection]
{{- end }}
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [loadhistories]
  verbs: [delete]
