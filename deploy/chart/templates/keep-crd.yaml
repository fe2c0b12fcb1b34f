# Deleting a CRD would delete every HPA or load history. Helm leaves each by its annotation, and this stops kubectl delete -f,
# which comes to the CRDs before it comes to this policy.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kube-hpa-keep-crd
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: ["*"]
      resources: [customresourcedefinitions]
      resourceNames: [horizontalpodautoscalers.autoscaling.kube-hpa.io, loadhistories.autoscaling.kube-hpa.io]
      operations: [DELETE]
  validations:
  - expression: "false"
    reason: Forbidden
    message: the CRD is kept, and its objects with it. Once kube-hpa is uninstalled, deleting the CRD again deletes them all
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kube-hpa-keep-crd
  labels:
    {{- include "kube-hpa.labels" . | nindent 4 }}
spec:
  policyName: kube-hpa-keep-crd
  validationActions: [Deny]
