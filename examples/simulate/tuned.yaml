# Scales up at the first sign of growth, and keeps the pods of one burst for the next.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 7
  maxReplicas: 60
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 70}
  behavior:
    scaleUp: {tolerance: "0.02"}
    scaleDown: {stabilizationWindowSeconds: 1800}
