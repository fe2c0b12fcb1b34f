apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-hpa
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "kube-hpa.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "kube-hpa.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: kube-hpa
      {{- with .Values.podSecurityContext }}
      securityContext:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
      - name: controller
        image: {{ include "kube-hpa.image" . | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - --leader-elect-resource-namespace={{ .Release.Namespace }}
        {{- if include "kube-hpa.hasWebhook" . }}
        - --webhook-port={{ .Values.webhook.port }}
        {{- end }}
        {{- if (.Values.monitoring).serviceMonitor }}
        - --tls-cert-file=/etc/kube-hpa/tls/server.crt
        - --tls-private-key-file=/etc/kube-hpa/tls/server.key
        - --client-ca-file=/etc/kube-hpa/tls/ca.crt
        {{- end }}
        {{- if eq (toString (.Values.sources).pods) "false" }}
        - --horizontal-pod-autoscaler-read-pods=false
        {{- end }}
        {{- $prometheus := (.Values.sources).prometheus | default dict }}
        {{- with $prometheus.url }}
        - {{ print "--prometheus-url=" . | quote }}
        {{- end }}
        {{- if $prometheus.configSecret }}
        - --prometheus-config-file=/etc/kube-hpa/prometheus/config.yaml
        {{- end }}
        {{- with $prometheus.trustedNamespaces }}
        - --prometheus-trusted-namespaces={{ join "," . }}
        {{- end }}
        {{- range .Values.args }}
        - {{ quote . }}
        {{- end }}
        {{- with concat (.Values.env | default list) (empty .Values.zoneinfo | ternary list (list (dict "name" "ZONEINFO" "value" "/zoneinfo"))) }}
        env:
          {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - {name: https, containerPort: 10257, protocol: TCP}
        {{- if include "kube-hpa.hasWebhook" . }}
        - {name: webhook, containerPort: {{ .Values.webhook.port }}, protocol: TCP}
        {{- end }}
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
          timeoutSeconds: 5
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
          timeoutSeconds: 10
          failureThreshold: 6
        {{- with .Values.resources }}
        resources:
          {{- toYaml . | nindent 10 }}
        {{- end }}
        {{- with .Values.securityContext }}
        securityContext:
          {{- toYaml . | nindent 10 }}
        {{- end }}
        {{- if or (.Values.monitoring).serviceMonitor .Values.zoneinfo $prometheus.configSecret }}
        volumeMounts:
        {{- if $prometheus.configSecret }}
        - {name: prometheus, mountPath: /etc/kube-hpa/prometheus, readOnly: true}
        {{- end }}
        {{- if (.Values.monitoring).serviceMonitor }}
        - {name: tls, mountPath: /etc/kube-hpa/tls, readOnly: true}
        {{- end }}
        {{- if .Values.zoneinfo }}
        - {name: zoneinfo, mountPath: /zoneinfo, readOnly: true}
        {{- end }}
      volumes:
      {{- with $prometheus.configSecret }}
      - name: prometheus
        secret: {secretName: {{ quote . }}}
      {{- end }}
      {{- if (.Values.monitoring).serviceMonitor }}
      - name: tls
        secret:
          secretName: kube-hpa-metrics-tls
          items:
          - {key: server.crt, path: server.crt}
          - {key: server.key, path: server.key}
          - {key: ca.crt, path: ca.crt}
      {{- end }}
      {{- with .Values.zoneinfo }}
      - name: zoneinfo
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- include "kube-hpa.selector" . | nindent 12 }}
      {{- range $name, $value := pick .Values "imagePullSecrets" "hostNetwork" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $name $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
