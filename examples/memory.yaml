# Memory is shown in binary units. After
#   kubectl annotate --overwrite pod cache-2 load.kube-hpa.test/memory=102Mi
# the average reads 103083Ki, where stock shows 105556650666m.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cache
spec:
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
      annotations:
        load.kube-hpa.test/memory: 100Mi # each pod's usage, on the local cluster only
    spec:
      containers:
      - name: cache
        image: nginx:1.29
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: cache
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: cache}
  minReplicas: 3
  maxReplicas: 6
  metrics:
  - type: Resource
    resource:
      name: memory
      target: {type: AverageValue, averageValue: 1Gi}
