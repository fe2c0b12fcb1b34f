apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:load-history
rules:
# The manager deletes none, but the OwnerReferencesPermissionEnforcement admission plugin asks for that right when the owner changes.
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [loadhistories]
  verbs: [get, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-hpa:load-history
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kube-hpa:load-history"}
# The controller is the first under --use-service-account-credentials, and otherwise the second.
subjects:
- {kind: ServiceAccount, name: horizontal-pod-autoscaler, namespace: kube-system}
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:kube-controller-manager"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:load-history-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [loadhistories]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-hpa:load-history-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [autoscaling.kube-hpa.io]
  resources: [loadhistories]
  verbs: [delete]
