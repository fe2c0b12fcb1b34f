# init.sh fills in ADDRESS and VERSION.
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: ADDRESS, bindPort: 443}
nodeRegistration:
  taints: []
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: VERSION
imageRepository: stock.kube-hpa.test
# kube-proxy would set the host's connection tracking. Without it, the API server must call metrics-server's pod directly.
proxy: {disabled: true}
dns: {disabled: true}
apiServer:
  extraArgs:
  - {name: enable-aggregator-routing, value: "true"}
  # The test expects the page's --feature-gates to add to this one.
  - {name: feature-gates, value: APIResponseCompression=false}
controllerManager:
  extraArgs:
  - {name: horizontal-pod-autoscaler-sync-period, value: 5s}
  - {name: horizontal-pod-autoscaler-downscale-stabilization, value: 10s}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
# The disk is the host's. However full it is, no image or pod may go.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
