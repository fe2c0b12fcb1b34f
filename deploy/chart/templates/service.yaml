# For scraping /metrics. It is headless, because only the leader has the series of the HPAs.
apiVersion: v1
kind: Service
metadata:
  name: kube-hpa-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
    kube-hpa.io/serves: metrics
spec:
  clusterIP: None
  selector:
    {{- include "kube-hpa.selector" . | nindent 4 }}
  ports:
  - {name: https, port: 10257, targetPort: https, protocol: TCP}
