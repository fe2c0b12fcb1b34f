# An idle frontend shares its selector with a busy backend. With OwnerReferences the frontend stays
# at 2 pods. With LabelSelector the backend's load takes it to 5.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: frontend
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
      annotations:
        load.kube-hpa.test/cpu: 2m # each pod's usage, on the local cluster only
    spec:
      containers:
      - name: frontend
        image: nginx:1.29
        resources:
          requests: {cpu: 200m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backend
  annotations:
    load.kube-hpa.test/cpu: 1200m
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
      - name: backend
        image: nginx:1.29
        resources:
          requests: {cpu: 600m}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: frontend
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: frontend}
  selectionStrategy: OwnerReferences
  minReplicas: 2
  maxReplicas: 10
  behavior:
    scaleDown: {stabilizationWindowSeconds: 60}
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 80}
