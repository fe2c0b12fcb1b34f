# Refuses an HPA that asks for a sync period under 5 seconds, in every namespace.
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
    - apiGroups: [autoscaling]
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
  validations:
  # An HPA from before the policy can still be updated, and so lose its finalizers, while its period is unchanged.
  - expression: "variables.period >= variables.floor || variables.period == variables.storedPeriod"
    messageExpression: "'spec.behavior.syncPeriodSeconds must be at least ' + string(variables.floor)"
    reason: Invalid
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hpa-sync-period-floor
spec:
  policyName: hpa-sync-period-floor
  validationActions: [Deny]
