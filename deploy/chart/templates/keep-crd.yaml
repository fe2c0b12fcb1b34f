{{- /*
The policy must outlast whatever removes the rest, or a second attempt would delete the CRDs. Helm leaves it by its
annotation, and a selector misses it because it has no labels. No admission rule can protect a policy, so against
any other deletion it has a finalizer: it is then marked as deleted, and stays in force.
*/ -}}
{{- define "kube-hpa.keptMetadata" -}}
metadata:
  name: kube-hpa-keep-crd
  annotations:
    helm.sh/resource-policy: keep
  finalizers: [kube-hpa.io/keep-crd]
{{- end -}}
# Deleting a CRD would delete every HPA or load history. This refuses that, also after an uninstall.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "kube-hpa.keptMetadata" . }}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: ["*"]
      resources: [customresourcedefinitions]
      resourceNames: [horizontalpodautoscalers.autoscaling.kube-hpa.io, loadhistories.autoscaling.kube-hpa.io]
      operations: [DELETE]
  validations:
  - expression: oldObject.metadata.?labels[?'kube-hpa.io/allow-deletion'].orValue('') == 'true'
    reason: Forbidden
    message: the CRD is kept, and its objects with it. To delete them all, first give the CRD the label kube-hpa.io/allow-deletion=true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "kube-hpa.keptMetadata" . }}
spec:
  policyName: kube-hpa-keep-crd
  validationActions: [Deny]
