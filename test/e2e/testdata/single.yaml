apiVersion: apps/v1
kind: Deployment
metadata:
  name: single
  annotations: {load.kube-hpa.test/memory: "71421952"}
spec:
  selector:
    matchLabels: {app: single}
  template:
    metadata:
      labels: {app: single}
    spec:
      containers: [{name: app, image: app}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: single
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: single}
  maxReplicas: 3
  metrics:
  - type: Resource
    resource:
      name: memory
      target: {type: AverageValue, averageValue: 1Gi}
