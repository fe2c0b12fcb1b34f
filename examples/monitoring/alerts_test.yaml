# Run with: make test-alerts
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
- name: an HPA that is idle at its minimum
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_decision_reason{namespace="shop", hpa_name="web", reason="MinReplicas"}'
    values: 1x800
  - series: 'horizontal_pod_autoscaler_controller_invalid_metrics{namespace="shop", hpa_name="web"}'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_unowned_pods{namespace="shop", hpa_name="web"}'
    values: 0x800
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 13h

- name: a missing target
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_decision_reason{namespace="shop", hpa_name="web", reason="TargetUnavailable"}'
    values: 1x800
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 14m
  - expr: ALERTS{alertstate="firing"}
    eval_time: 16m
    exp_samples:
    - labels: 'ALERTS{alertstate="firing", alertname="HPACannotScale", severity="warning", namespace="shop", hpa_name="web", reason="TargetUnavailable"}'
      value: 1

- name: a webhook that refuses the count
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_decision_reason{namespace="shop", hpa_name="web", reason="UpdateFailed"}'
    values: 1x20
  alert_rule_test:
  - alertname: HPACannotScale
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, hpa_name: web, reason: UpdateFailed}
      exp_annotations: {summary: "shop/web cannot scale: UpdateFailed"}

- name: pods that never come, for one cause and then another, and pods that wait for a new node
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_missing_pods{namespace="shop", hpa_name="web", cause="NotCreated"}'
    values: 4x9 stale
  - series: 'horizontal_pod_autoscaler_controller_missing_pods{namespace="shop", hpa_name="web", cause="Unschedulable"}'
    values: _x10 3x10 stale
  - series: 'horizontal_pod_autoscaler_controller_missing_pods{namespace="shop", hpa_name="api", cause="Unschedulable"}'
    values: 2x4 stale _x6 2x8 stale
  alert_rule_test:
  - {alertname: HPAPodsMissing, eval_time: 14m}
  - alertname: HPAPodsMissing
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, hpa_name: web}
      exp_annotations: {summary: shop/web lacks 3 of the pods that it asked for}
  - {alertname: HPAPodsMissing, eval_time: 22m}

- name: one dead metric of two
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_decision_reason{namespace="shop", hpa_name="web", reason="WithinTolerance"}'
    values: 1x800
  - series: 'horizontal_pod_autoscaler_controller_invalid_metrics{namespace="shop", hpa_name="web"}'
    values: 1x20 0x20
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 16m
    exp_samples:
    - labels: 'ALERTS{alertstate="firing", alertname="HPAMetricInvalid", severity="warning", namespace="shop", hpa_name="web"}'
      value: 1
  - expr: ALERTS{alertstate="firing"}
    eval_time: 22m

- name: pinned at the maximum
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_decision_reason{namespace="shop", hpa_name="web", reason="MaxReplicas"}'
    values: 1x800
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 29m
  - expr: ALERTS{alertstate="firing"}
    eval_time: 31m
    exp_samples:
    - labels: 'ALERTS{alertstate="firing", alertname="HPAAtMaxReplicas", severity="warning", namespace="shop", hpa_name="web"}'
      value: 1

- name: a forgotten pause
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_decision_reason{namespace="shop", hpa_name="web", reason="Paused"}'
    values: 1x800
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 11h
  - expr: ALERTS{alertstate="firing"}
    eval_time: 13h
    exp_samples:
    - labels: 'ALERTS{alertstate="firing", alertname="HPAPausedForLong", severity="warning", namespace="shop", hpa_name="web"}'
      value: 1

- name: unowned pods
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_unowned_pods{namespace="shop", hpa_name="web"}'
    values: 2x90
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 61m
    exp_samples:
    - labels: 'ALERTS{alertstate="firing", alertname="HPACountsUnownedPods", severity="info", namespace="shop", hpa_name="web"}'
      value: 1

- name: an absent controller, after a change of leader that fires nothing
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog{instance="a"}'
    values: 0x10 stale
  - series: 'horizontal_pod_autoscaler_controller_status_backlog{instance="b"}'
    values: _x12 0x10 stale
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 20m
  - expr: ALERTS{alertstate="firing"}
    eval_time: 30m
    exp_samples:
    - labels: 'ALERTS{alertstate="firing", alertname="HPAControllerAbsent", severity="critical"}'
      value: 1

- name: an overloaded controller
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_scale_backlog'
    values: 500x30
  - series: 'horizontal_pod_autoscaler_controller_metric_queries_in_flight{lane="hung"}'
    values: 6x30
  - series: 'horizontal_pod_autoscaler_controller_panics_total'
    values: 0x5 1x25
  - series: 'horizontal_pod_autoscaler_controller_sync_lateness_seconds_bucket{le="1"}'
    values: 0+90x30
  - series: 'horizontal_pod_autoscaler_controller_sync_lateness_seconds_bucket{le="5"}'
    values: 0+100x30
  - series: 'horizontal_pod_autoscaler_controller_sync_lateness_seconds_bucket{le="+Inf"}'
    values: 0+100x30
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 20m
    exp_samples:
    - labels: 'ALERTS{alertstate="firing", alertname="HPASyncsLate", severity="warning"}'
      value: 1
    - labels: 'ALERTS{alertstate="firing", alertname="HPAWritesWaiting", severity="warning"}'
      value: 1
    - labels: 'ALERTS{alertstate="firing", alertname="HPAQueriesHang", severity="warning"}'
      value: 1
    - labels: 'ALERTS{alertstate="firing", alertname="HPAControllerPanicked", severity="warning"}'
      value: 1

- name: stock has one labelled HPA, and another is a dry run
  interval: 1m
  input_series:
  - series: 'horizontal_pod_autoscaler_controller_status_backlog'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_stock_in_charge{namespace="shop", hpa_name="web"}'
    values: 1x800
  - series: 'horizontal_pod_autoscaler_controller_stock_in_charge{namespace="shop", hpa_name="cart"}'
    values: 0x800
  - series: 'horizontal_pod_autoscaler_controller_decision_reason{namespace="shop", hpa_name="web", reason="DryRun"}'
    values: 1x800
  - series: 'horizontal_pod_autoscaler_controller_decision_reason{namespace="shop", hpa_name="mail", reason="DryRun"}'
    values: 1x800
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 14m
  - expr: ALERTS{alertstate="firing"}
    eval_time: 13h
    exp_samples:
    - labels: 'ALERTS{alertstate="firing", alertname="HPAStockInCharge", severity="warning", namespace="shop", hpa_name="web"}'
      value: 1
    - labels: 'ALERTS{alertstate="firing", alertname="HPADryRunForLong", severity="info", namespace="shop", hpa_name="mail"}'
      value: 1
