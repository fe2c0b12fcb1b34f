# Refuses an HPA of either kind that asks for a sync period under 5 seconds, by the field or by the annotation, in every namespace.
# To exempt some, add matchResources.namespaceSelector to the binding.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hpa-sync-period-floor
spec:
  failurePolicy: Fail
  matchConstraints:
    # Requests to autoscaling/v1 are converted to v2 and checked too.
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [autoscaling, autoscaling.kube-hpa.io]
      apiVersions: [v2]
      operations: [CREATE, UPDATE]
      resources: [horizontalpodautoscalers]
  variables:
  - name: floor
    expression: "5"
  # The type checker knows only stock's fields, and would warn if a validation named this one directly.
  - name: period
    expression: "object.?spec.?behavior.?syncPeriodSeconds.orValue(variables.floor)"
  - name: storedPeriod
    expression: "oldObject == null ? 0 : oldObject.?spec.?behavior.?syncPeriodSeconds.orValue(0)"
  # The annotation may have spaces, a plus sign and zeros in front. A value that is no period is ignored by the controller.
  - name: annotation
    expression: "object.metadata.?annotations[?'kube-hpa.io/sync-period-seconds'].orValue('').trim()"
  - name: annotatedPeriod
    expression: "variables.annotation.matches('^[+]?0*[0-9]{1,4}$') ? int(variables.annotation) : variables.floor"
  - name: storedAnnotation
    expression: "oldObject == null ? '' : oldObject.metadata.?annotations[?'kube-hpa.io/sync-period-seconds'].orValue('').trim()"
  validations:
  # An HPA from before the policy can still be updated, and so lose its finalizers, while its period is unchanged.
  - expression: "variables.period >= variables.floor || variables.period == variables.storedPeriod"
    messageExpression: "'spec.behavior.syncPeriodSeconds must be at least ' + string(variables.floor)"
    reason: Invalid
  - expression: "variables.annotatedPeriod >= variables.floor || variables.annotation == variables.storedAnnotation"
    messageExpression: "'the annotation kube-hpa.io/sync-period-seconds must be at least ' + string(variables.floor)"
    reason: Invalid
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hpa-sync-period-floor
spec:
  policyName: hpa-sync-period-floor
  validationActions: [Deny]
