# A busy Job carries the labels of an idle Deployment. With OwnerReferences the Deployment stays at
# 1 pod. With LabelSelector the Job takes it to its maximum.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
spec:
  selector:
    matchLabels: {app: reports}
  template:
    metadata:
      labels: {app: reports}
    spec:
      containers:
      - name: server
        image: nginx:1.29
        resources:
          requests: {cpu: 100m}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: reports-export
  annotations:
    load.kube-hpa.test/cpu: 1000m # the total demand, on the local cluster only
spec:
  template:
    metadata:
      labels: {app: reports}
    spec:
      restartPolicy: Never
      containers:
      - name: export
        image: nginx:1.29
        resources:
          requests: {cpu: 100m}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: reports
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: reports}
  selectionStrategy: OwnerReferences
  maxReplicas: 5
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 50}
