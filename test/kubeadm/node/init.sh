#!/usr/bin/env bash
# Makes the node a cluster of stock's binaries, with metrics-server.
set -euo pipefail

timeout 120 sh -c 'until ctr version >/dev/null 2>&1; do sleep 1; done'
for image in /output/node/images/*.tar; do ctr -n k8s.io images import "$image"; done

sed "s/ADDRESS/$(hostname -i)/; s/VERSION/$(kubeadm version -o short)/" /node/kubeadm.yaml >/etc/kubeadm.yaml
# The preflight phase would judge the host's kernel, and pull images.
kubeadm init --config /etc/kubeadm.yaml --skip-phases preflight,show-join-command
kubectl apply -f /node/metrics-server.yaml
