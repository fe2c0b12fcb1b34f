# Generated from api/crds and deploy/manager by hack/update-deploy.sh. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: loadhistories.autoscaling.kube-hpa.io
spec:
  group: autoscaling.kube-hpa.io
  names:
    kind: LoadHistory
    listKind: LoadHistoryList
    plural: loadhistories
    singular: loadhistory
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .target
      name: Target
      type: string
    - jsonPath: .saveTime
      name: Saved
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: LoadHistory is the past load of a HorizontalPodAutoscaler that
          has the annotation kube-hpa.io/look-ahead-seconds. The controller writes
          it about hourly, and the autoscaler owns it. Its name is the autoscaler's,
          after hpa- for one of autoscaling/v2 and after khpa- for one of autoscaling.kube-hpa.io/v2.
        properties:
          apiVersion:
            description: 'APIVersion defines the versioned schema of this representation
              of an object. Servers should convert recognized schemas to the latest
              internal value, and may reject unrecognized values. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources'
            type: string
          format:
            description: format is the version of the way in which target and loads
              are written. A controller leaves alone a history whose format is newer
              than it knows.
            format: int32
            maximum: 2147483647
            minimum: 0
            type: integer
          kind:
            description: 'Kind is a string value representing the REST resource this
              object represents. Servers may infer this from the endpoint the client
              submits requests to. Cannot be updated. In CamelCase. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
            type: string
          loads:
            description: loads has one entry for each metric that the autoscaler learns
              from.
            items:
              properties:
                data:
                  description: data is the demand over time, in a compact form that
                    only kube-hpa reads.
                  format: byte
                  type: string
                metric:
                  description: metric identifies what was measured, such as Resource/cpu.
                    It does not depend on the metric's target value.
                  type: string
              required:
              - metric
              - data
              type: object
            type: array
            x-kubernetes-list-type: atomic
          metadata:
            type: object
          saveTime:
            description: saveTime is when the controller last wrote the history.
            format: date-time
            pattern: ^[0-9-]+T[0-9:]+(\.[0-9]+)?Z$
            type: string
          target:
            description: target is the workload that had the load, such as deployment.apps/web.
              An autoscaler that has another target does not use this history.
            type: string
        required:
        - format
        type: object
    served: true
    storage: true
---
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
