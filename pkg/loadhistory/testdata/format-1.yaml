apiVersion: autoscaling.kube-hpa.io/v1
format: 1
kind: LoadHistory
loads:
- data: AQAAAAAByXNXAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAefyAH8QmJ1goyVnKKnrLG1uLy/wsXHyszO0dPV19ja3N3f4OLj5ebn6err7O3u8PHy8/T19vf3+Pn6+/z9/f7/AAefyQIc4ODh4uPj5OXl5ufn6Onp6urr7Ozt7e7u7/Dw8fHy8vPz9PT19fb29/f3+Pj5+fr6+vv7/Pz9/f3+/v//KDFgKQ==
  metric: Resource/cpu
- data: AQAAAAAByXNXAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAefyAH8QmJ1goyVnKKnrLG1uLy/wsXHyszO0dPV19ja3N3f4OLj5ebn6err7O3u8PHy8/T19vf3+Pn6+/z9/f7/AAefyQIc4ODh4uPj5OXl5ufn6Onp6urr7Ozt7e7u7/Dw8fHy8vPz9PT19fb29/f3+Pj5+fr6+vv7/Pz9/f3+/v//KDFgKQ==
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
