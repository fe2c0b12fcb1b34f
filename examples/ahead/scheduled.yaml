# The pods for each burst are asked for four minutes before it.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
  annotations:
    kube-hpa.io/schedules: |
      - {name: on-the-hour, cron: "56 * * * *", for: 15m, minReplicas: 30}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 9
  maxReplicas: 60
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 70}
