# Two Deployments share a selector. "other" requests no CPU, so an HPA that counts pods by label
# fails with a missing request. With OwnerReferences, "workload" settles at 4 pods.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: workload
  annotations:
    load.kube-hpa.test/cpu: 20m # the total demand, on the local cluster only
spec:
  selector:
    matchLabels: {app: other}
  template:
    metadata:
      labels: {app: other}
    spec:
      containers:
      - name: workload
        image: nginx:1.29
        resources:
          requests: {cpu: 10m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: other
spec:
  selector:
    matchLabels: {app: other}
  template:
    metadata:
      labels: {app: other}
    spec:
      containers:
      - name: other
        image: nginx:1.29
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: workload
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: workload}
  selectionStrategy: OwnerReferences
  maxReplicas: 10
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 50}
