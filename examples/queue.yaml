# One worker for each 10 messages in a queue, checked every 5 seconds in place of every 15.
# On the local cluster, set the queue's length with
#   kubectl annotate --overwrite namespace default external.kube-hpa.test/queue=40
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: worker
        image: nginx:1.29
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  maxReplicas: 20
  behavior:
    syncPeriodSeconds: 5
    scaleDown: {stabilizationWindowSeconds: 30}
  metrics:
  - type: External
    external:
      metric: {name: queue}
      target: {type: AverageValue, averageValue: "10"}
