# Prometheus alerting rules for kube-hpa's controller. docs/monitoring.md explains them.
groups:
# These name an HPA, in the labels namespace and hpa_name, so they can be routed to its team.
- name: kube-hpa.autoscalers
  rules:
  - alert: HPACannotScale
    expr: |
      max by (namespace, hpa_name, reason) (horizontal_pod_autoscaler_controller_decision_reason{
        reason=~"TargetUnavailable|InvalidSelector|AmbiguousSelector|UpdateFailed|InvalidSpec"})
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.hpa_name }} cannot scale: {{ $labels.reason }}"
  # The cause is left out of the labels, so that a change of cause does not start the wait again.
  - alert: HPAPodsMissing
    expr: max by (namespace, hpa_name) (horizontal_pod_autoscaler_controller_missing_pods)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.hpa_name }} lacks {{ $value }} of the pods that it asked for"
  - alert: HPAMetricInvalid
    expr: max by (namespace, hpa_name) (horizontal_pod_autoscaler_controller_invalid_metrics) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.hpa_name }} has an invalid metric, and cannot scale down"
  - alert: HPAAtMaxReplicas
    expr: max by (namespace, hpa_name) (horizontal_pod_autoscaler_controller_decision_reason{reason="MaxReplicas"})
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.hpa_name }} needs more replicas than its maximum"
  - alert: HPAPausedForLong
    expr: max by (namespace, hpa_name) (horizontal_pod_autoscaler_controller_decision_reason{reason="Paused"})
    for: 12h
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.hpa_name }} has been paused for over 12 hours"
  - alert: HPACountsUnownedPods
    expr: max by (namespace, hpa_name) (horizontal_pod_autoscaler_controller_unowned_pods) > 0
    for: 1h
    labels: {severity: info}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.hpa_name }} counts pods that its target does not own"
  - alert: HPAStockInCharge
    expr: max by (namespace, hpa_name) (horizontal_pod_autoscaler_controller_stock_in_charge) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.hpa_name }} asks for kube-hpa, and Kubernetes' own controller has it"
  # Helm may have brought back the native HPA that one of the custom kind had replaced.
  - alert: HPADryRunForLong
    expr: |
      max by (namespace, hpa_name) (horizontal_pod_autoscaler_controller_decision_reason{reason="DryRun"})
        unless on (namespace, hpa_name) horizontal_pod_autoscaler_controller_stock_in_charge
    for: 12h
    labels: {severity: info}
    annotations:
      summary: "{{ $labels.namespace }}/{{ $labels.hpa_name }} has been a dry run for over 12 hours"

- name: kube-hpa.controller
  rules:
  # Only a manager that runs kube-hpa's controller, and has listed the HPAs, has this series. A standby and a stock manager do not.
  - alert: HPAControllerAbsent
    expr: absent(horizontal_pod_autoscaler_controller_status_backlog)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No controller manager runs kube-hpa's controller
  - alert: HPASyncsLate
    expr: histogram_quantile(0.99, sum by (le) (rate(horizontal_pod_autoscaler_controller_sync_lateness_seconds_bucket[5m]))) > 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: HPAs are not synced on time
  - alert: HPAWritesWaiting
    expr: max(horizontal_pod_autoscaler_controller_scale_backlog) > 100 or max(horizontal_pod_autoscaler_controller_status_backlog) > 1000
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Counts or statuses wait for --kube-api-qps
  - alert: HPAQueriesHang
    expr: max(horizontal_pod_autoscaler_controller_metric_queries_in_flight{lane="hung"}) >= 6
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: A metrics adapter does not answer
  - alert: HPAControllerPanicked
    expr: sum(increase(horizontal_pod_autoscaler_controller_panics_total[1h])) > 0
    labels: {severity: warning}
    annotations:
      summary: The HPA controller recovered from a panic; its log has the stack
