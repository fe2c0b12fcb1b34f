apiVersion: autoscaling.kube-hpa.io/v1
format: 1
kind: LoadHistory
loads:
- data: AQXBURFBYRSAwf3O77rDjCcFdBFCEIHUIYYeHuxCn+cDAAAAAADA/nr3u9+ul/NpP27bdliHtdasmTUzzTRNU1PVVFWqSqFuX5VSSkpSkiSJJJJI/uFT9Os=
  metric: Resource/cpu
- data: AQXBURFBYRSAwf3O77rDjCcFdBFCEIHUIYYeHuxCn+cDAAAAAADA/nr3u9+ul/NpP27bdliHtdasmTUzzTRNU1PVVFWqSqFuX5VSSkpSkiSJJJJI/uFT9Os=
  metric: External/queue
metadata:
  name: hpa-web
  namespace: shop
  ownerReferences:
  - apiVersion: autoscaling/v2
    controller: true
    kind: HorizontalPodAutoscaler
    name: web
    uid: "1"
saveTime: "2027-01-01T02:00:00Z"
target: deployment.apps/web
