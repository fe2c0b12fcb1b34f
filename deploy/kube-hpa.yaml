# Generated from deploy/chart by hack/update-deploy.sh. DO NOT EDIT.
---
# Source: kube-hpa/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
    pod-security.kubernetes.io/enforce: restricted

---
# Source: kube-hpa/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kube-hpa
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-hpa

---
# Source: kube-hpa/templates/rbac-controller.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kube-hpa
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"

---
# Source: kube-hpa/templates/webhook.yaml
# The controller keeps the webhook's certificate here, and renews it.
apiVersion: v1
kind: Secret
metadata:
  name: kube-hpa-webhook
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"

---
# Source: kube-hpa/templates/rbac-controller.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:controller
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
rules:
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch]
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [horizontalpodautoscalers/status]
  verbs: [update]
# It deletes none, but the OwnerReferencesPermissionEnforcement admission plugin asks for that right when the owner changes.
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [loadhistories]
  verbs: [get, create, update, delete]
# For their targets and their label.
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get, update]
# Pods, and the built-in kinds of target.
- apiGroups: [""]
  resources: [pods, replicationcontrollers]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets]
  verbs: [list, watch]
# A chain of owners can also pass through this.
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list]
# A CRD says where a custom target keeps its count.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [custom.metrics.k8s.io, external.metrics.k8s.io]
  resources: ["*"]
  verbs: [get, list]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# To check who asks for /metrics.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]

---
# Source: kube-hpa/templates/rbac-controller.yaml
# Further kinds of target and of owner. Each needs list and watch, in a ClusterRole with this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:controller-aggregated
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      kube-hpa.io/aggregate-to-controller: "true"

---
# Source: kube-hpa/templates/rbac-users.yaml
# view, edit and admin cover this kind as they cover the native one. Each of them includes the one before.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:aggregate-to-view
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [horizontalpodautoscalers, horizontalpodautoscalers/status, loadhistories]
  verbs: [get, list, watch]

---
# Source: kube-hpa/templates/rbac-users.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:aggregate-to-edit
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [horizontalpodautoscalers]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [loadhistories]
  verbs: [delete]

---
# Source: kube-hpa/templates/rbac-webhook.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:webhook
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
rules:
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers/status]
  verbs: [update]
# For their label.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [kube-hpa-webhook]
  verbs: [get, update]

---
# Source: kube-hpa/templates/rbac-controller.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-hpa:controller
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kube-hpa:controller"}
subjects:
- kind: ServiceAccount
  name: kube-hpa
  namespace: "kube-hpa"

---
# Source: kube-hpa/templates/rbac-controller.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-hpa:controller-aggregated
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kube-hpa:controller-aggregated"}
subjects:
- kind: ServiceAccount
  name: kube-hpa
  namespace: "kube-hpa"

---
# Source: kube-hpa/templates/rbac-webhook.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-hpa:webhook
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kube-hpa:webhook"}
subjects:
- kind: ServiceAccount
  name: kube-hpa
  namespace: "kube-hpa"

---
# Source: kube-hpa/templates/rbac-controller.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-hpa:leader-election
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [kube-hpa-controller]
  verbs: [get, update]

---
# Source: kube-hpa/templates/rbac-webhook.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-hpa:webhook
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [kube-hpa-webhook]
  verbs: [get, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [kube-hpa-report]
  verbs: [list, watch, patch]

---
# Source: kube-hpa/templates/rbac-controller.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-hpa:leader-election
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "kube-hpa:leader-election"}
subjects:
- kind: ServiceAccount
  name: kube-hpa
  namespace: "kube-hpa"

---
# Source: kube-hpa/templates/rbac-webhook.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-hpa:webhook
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "kube-hpa:webhook"}
subjects:
- kind: ServiceAccount
  name: kube-hpa
  namespace: "kube-hpa"

---
# Source: kube-hpa/templates/service.yaml
# For scraping /metrics. It is headless, because only the leader has the series of the HPAs.
apiVersion: v1
kind: Service
metadata:
  name: kube-hpa-metrics
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
    kube-hpa.io/serves: metrics
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: kube-hpa
  ports:
  - {name: https, port: 10257, targetPort: https, protocol: TCP}

---
# Source: kube-hpa/templates/webhook.yaml
apiVersion: v1
kind: Service
metadata:
  name: kube-hpa-webhook
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
spec:
  selector:
    app.kubernetes.io/name: kube-hpa
  ports:
  - {name: webhook, port: 443, targetPort: webhook, protocol: TCP}

---
# Source: kube-hpa/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-hpa
  namespace: "kube-hpa"
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-hpa
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kube-hpa
        app.kubernetes.io/version: v1.37.3_hpa.4
    spec:
      serviceAccountName: kube-hpa
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: controller
        image: "kube-hpa.local/kube-hpa-controller:v1.37.3_hpa.4"
        imagePullPolicy: IfNotPresent
        args:
        - --leader-elect-resource-namespace=kube-hpa
        - --webhook-port=10250
        env:
        - name: GOGC
          value: "50"
        ports:
        - {name: https, containerPort: 10257, protocol: TCP}
        - {name: webhook, containerPort: 10250, protocol: TCP}
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
          timeoutSeconds: 5
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
          timeoutSeconds: 10
          failureThreshold: 6
        resources:
          requests:
            cpu: 100m
            memory: 300Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: kube-hpa
      nodeSelector:
        kubernetes.io/os: linux

---
# Source: kube-hpa/templates/webhook.yaml
# This sets aside the writes of Kubernetes' own controller, for the HPAs that kube-hpa serves. If it fails, they go through.
# A scale-down has two tries, since a replica that dies takes its requests with it, and the pods would be gone.
# The API server sends it nobody else's request. The controller fills in the caBundle.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kube-hpa-webhook
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
webhooks:
- name: event.kube-hpa.io
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  timeoutSeconds: 1
  sideEffects: NoneOnDryRun
  clientConfig:
    service: {namespace: "kube-hpa", name: kube-hpa-webhook, path: /event, port: 443}
  matchConditions:
  - name: is-stock
    expression: "request.userInfo.username in [\"system:serviceaccount:kube-system:horizontal-pod-autoscaler\",\"system:kube-controller-manager\",\"system:vpa-recommender\"] && object.involvedObject.?kind.orValue('') == 'HorizontalPodAutoscaler' && object.?reason.orValue('') != 'SuccessfulRescale'"
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - events
- name: scale.kube-hpa.io
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  timeoutSeconds: 1
  sideEffects: NoneOnDryRun
  clientConfig:
    service: {namespace: "kube-hpa", name: kube-hpa-webhook, path: /scale, port: 443}
  matchConditions:
  - name: is-stock
    expression: "request.userInfo.username in [\"system:serviceaccount:kube-system:horizontal-pod-autoscaler\",\"system:kube-controller-manager\",\"system:vpa-recommender\"]"
  rules:
  - apiGroups:
    - '*'
    apiVersions:
    - '*'
    operations:
    - UPDATE
    resources:
    - '*/scale'
    scope: Namespaced
- name: scale-down.kube-hpa.io
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  timeoutSeconds: 1
  sideEffects: NoneOnDryRun
  clientConfig:
    service: {namespace: "kube-hpa", name: kube-hpa-webhook, path: /scale, port: 443}
  matchConditions:
  - name: is-stock
    expression: "request.userInfo.username in [\"system:serviceaccount:kube-system:horizontal-pod-autoscaler\",\"system:kube-controller-manager\",\"system:vpa-recommender\"] && object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)"
  rules:
  - apiGroups:
    - '*'
    apiVersions:
    - '*'
    operations:
    - UPDATE
    resources:
    - '*/scale'
    scope: Namespaced
- name: status.kube-hpa.io
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  timeoutSeconds: 1
  sideEffects: NoneOnDryRun
  clientConfig:
    service: {namespace: "kube-hpa", name: kube-hpa-webhook, path: /status, port: 443}
  matchConditions:
  - name: is-stock
    expression: "request.userInfo.username in [\"system:serviceaccount:kube-system:horizontal-pod-autoscaler\",\"system:kube-controller-manager\",\"system:vpa-recommender\"] || request.userInfo.username == 'system:serviceaccount:kube-hpa:kube-hpa' && has(request.options.fieldManager) && request.options.fieldManager == 'kube-hpa-invitation'"
  objectSelector:
    matchExpressions:
    - key: kube-hpa.io/enabled
      operator: Exists
    - key: kube-hpa.io/enabled
      operator: NotIn
      values:
      - "false"
      - dry-run
  rules:
  - apiGroups:
    - autoscaling
    apiVersions:
    - v2
    operations:
    - UPDATE
    resources:
    - horizontalpodautoscalers/status
- name: status-by-namespace.kube-hpa.io
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  timeoutSeconds: 1
  sideEffects: NoneOnDryRun
  clientConfig:
    service: {namespace: "kube-hpa", name: kube-hpa-webhook, path: /status, port: 443}
  matchConditions:
  - name: is-stock
    expression: "request.userInfo.username in [\"system:serviceaccount:kube-system:horizontal-pod-autoscaler\",\"system:kube-controller-manager\",\"system:vpa-recommender\"] || request.userInfo.username == 'system:serviceaccount:kube-hpa:kube-hpa' && has(request.options.fieldManager) && request.options.fieldManager == 'kube-hpa-invitation'"
  namespaceSelector:
    matchExpressions:
    - key: kube-hpa.io/enabled
      operator: Exists
    - key: kube-hpa.io/enabled
      operator: NotIn
      values:
      - "false"
      - dry-run
  objectSelector:
    matchExpressions:
    - key: kube-hpa.io/enabled
      operator: DoesNotExist
  rules:
  - apiGroups:
    - autoscaling
    apiVersions:
    - v2
    operations:
    - UPDATE
    resources:
    - horizontalpodautoscalers/status

---
# Source: kube-hpa/templates/flow-schema.yaml
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: kube-hpa-leader-election
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
spec:
  matchingPrecedence: 250
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: kube-hpa, namespace: "kube-hpa"}
    resourceRules:
    - {verbs: [get, create, update, patch], apiGroups: [coordination.k8s.io], resources: [leases], namespaces: ["kube-hpa"]}

---
# Source: kube-hpa/templates/flow-schema.yaml
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: kube-hpa-workload-high
  labels:
    app.kubernetes.io/name: kube-hpa
    app.kubernetes.io/version: "v1.37.3_hpa.4"
spec:
  matchingPrecedence: 950
  priorityLevelConfiguration: {name: workload-high}
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: kube-hpa, namespace: "kube-hpa"}
    resourceRules:
    - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
