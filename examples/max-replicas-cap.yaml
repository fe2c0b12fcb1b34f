# Refuses an HPA of either kind that may have more than 100 replicas, by its spec or by a schedule.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hpa-max-replicas-cap
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    resourceRules:
    - apiGroups: [autoscaling, autoscaling.kube-hpa.io]
      apiVersions: [v2]
      operations: [CREATE, UPDATE]
      resources: [horizontalpodautoscalers]
  variables:
  - name: cap
    expression: "100"
  - name: schedules
    expression: "object.metadata.?annotations[?'kube-hpa.io/schedules'].orValue('')"
  # CEL reads no YAML. So each maximum must be plain digits, and escapes and tags, which could hide one, are refused.
  - name: maximums
    expression: |
      variables.schedules.findAll('maxReplicas["\']?: *[0-9]{1,9}([,}\\s]|$)').map(m, int(m.find('[0-9]+')))
  validations:
  - expression: "object.spec.maxReplicas <= variables.cap"
    messageExpression: "'spec.maxReplicas must be at most ' + string(variables.cap)"
    reason: Invalid
  - expression: |
      !variables.schedules.matches('[!\\\\]') && variables.maximums.all(m, m <= variables.cap) &&
      size(variables.maximums) == size(variables.schedules.findAll('maxReplicas'))
    messageExpression: "'the maxReplicas of a schedule must be at most ' + string(variables.cap) + ', in plain digits'"
    reason: Invalid
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hpa-max-replicas-cap
spec:
  policyName: hpa-max-replicas-cap
  validationActions: [Deny]
