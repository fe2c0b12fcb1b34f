# The README's example as a stock API server takes it, with containers that burn CPU while /load/on exists.
resources: [/examples/shared-selector.yaml]
patches:
- target: {kind: Deployment}
  patch: |
    - {op: replace, path: /spec/template/spec/containers/0/image, value: "stock.kube-hpa.test/burn:test"}
    - {op: add, path: /spec/template/spec/containers/0/args, value: [/load/on]}
    - {op: add, path: /spec/template/spec/containers/0/volumeMounts, value: [{name: load, mountPath: /load}]}
    - {op: add, path: /spec/template/spec/containers/0/ports, value: [{name: metrics, containerPort: 9090}]}
    - {op: add, path: /spec/template/spec/volumes, value: [{name: load, hostPath: {path: /load}}]}
- target: {kind: HorizontalPodAutoscaler}
  patch: |
    - {op: remove, path: /spec/selectionStrategy}
    - {op: replace, path: /spec/maxReplicas, value: 4}
