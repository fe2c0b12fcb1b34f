apiVersion: autoscaling.kube-hpa.io/v1
format: 1
kind: LoadHistory
loads:
- data: AQXBu2rCUACA4T8uvoRP40u4+wrFF3B2dRMEly5dOhQ6CIIgrSJCKVIpSlNjjLma+8ntJH4fgLJ+6gEAAAAAAAAAAAAAANCefipVtz8YjsaT2fPL69v7fLFcfWy2u6/v/c/h93j6U8+afjVMy3Zczw/CKE5SIbK8KCsp64b2dN3qqOr/WdMuun41jJtpWpbtOK7reXffD4IwjKI4TpI0FUJkWZ4XRVGWVSWlrOumeQBXUc8S
  metric: Resource/cpu
- data: AQXBu2rCUACA4T8uvoRP40u4+wrFF3B2dRMEly5dOhQ6CIIgrSJCKVIpSlNjjLma+8ntJH4fgLJ+6gEAAAAAAAAAAAAAANCefipVtz8YjsaT2fPL69v7fLFcfWy2u6/v/c/h93j6U8+afjVMy3Zczw/CKE5SIbK8KCsp64b2dN3qqOr/WdMuun41jJtpWpbtOK7reXffD4IwjKI4TpI0FUJkWZ4XRVGWVSWlrOumeQBXUc8S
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
