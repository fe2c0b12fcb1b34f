#!/usr/bin/env bash
# Writes the images of a stock cluster and of its workloads to _output/node/images, under the names that node/ uses.
set -euo pipefail
cd "$(dirname "$0")/../../_output"

repository=stock.kube-hpa.test
image() { tools/image -binary "$1" -version "$2" -repository $repository -arch "$(go env GOARCH)" -output "node/images/${1##*/}.tar"; }

mkdir -p node/images
version=$(node/bin/kubeadm version -o short)
etcd=$(node/bin/kubeadm config images list --kubernetes-version "$version" | sed -n 's/.*etcd://p')
image node/bin/etcd "$etcd"
for binary in stock/kube-apiserver stock/kube-controller-manager node/bin/kube-scheduler; do image $binary "$version"; done
for binary in tools/metrics-server node/bin/pause node/bin/burn; do image $binary test; done
