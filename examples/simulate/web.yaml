# The workload of default.yaml and tuned.yaml. load.csv is six made-up hours of its CPU usage, in cores.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: nginx:1.29
        resources:
          requests: {cpu: 500m}
