#!/usr/bin/env bash
# Runs a command beside a new node, whose container it finds in NODE, then removes the node.
set -euo pipefail
cd "$(dirname "$0")/../.."

export NODE=kube-hpa-node-$$-$RANDOM

remove() {
  set +e
  trap '' INT TERM HUP
  docker rm --force --volumes "$NODE"
  docker network rm "$NODE"
  docker rmi "$NODE"
} >/dev/null
trap remove EXIT

docker import _output/node/rootfs.tar "$NODE" >/dev/null
docker network create --internal "$NODE" >/dev/null
# The node has only the privileges that it needs: it can load no module and open no device of the host.
# /var is a volume because containerd's overlays cannot lie on Docker's.
docker run --detach --name "$NODE" --hostname node --network "$NODE" --cgroupns private --init \
  --cap-add SYS_ADMIN --cap-add NET_ADMIN --cap-add SYS_PTRACE --security-opt seccomp=unconfined --security-opt apparmor=unconfined \
  --tmpfs /run:exec --volume /var \
  --volume "$PWD/_output:/output:ro" --volume "$PWD/test/kubeadm/node:/node:ro" --volume "$PWD/examples:/examples:ro" \
  --env KUBECONFIG=/etc/kubernetes/admin.conf \
  "$NODE" /node/boot.sh >/dev/null
"$@"
