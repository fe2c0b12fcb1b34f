apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kube-hpa
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kube-hpa.selector" . | nindent 6 }}
