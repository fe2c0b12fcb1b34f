# One entry for each kind of target. For a kind of your own, add one with its group and kind.
nameReference:
- group: apps
  kind: Deployment
  fieldSpecs: &scaleTargetRef
  - {group: autoscaling.kube-hpa.io, kind: HorizontalPodAutoscaler, path: spec/scaleTargetRef/name}
- {group: apps, kind: StatefulSet, fieldSpecs: *scaleTargetRef}
- {group: apps, kind: ReplicaSet, fieldSpecs: *scaleTargetRef}
- {kind: ReplicationController, fieldSpecs: *scaleTargetRef}
- {group: argoproj.io, kind: Rollout, fieldSpecs: *scaleTargetRef}
- {group: apps.kruise.io, kind: CloneSet, fieldSpecs: *scaleTargetRef}
