#!/usr/bin/env bash
# The node's first process: it shields the host, then does systemd's work for containerd and the kubelet.
set -euo pipefail

# No route and no name server lead out of the node.
ip route flush exact 0.0.0.0/0
: >/etc/resolv.conf
# No kube-proxy serves the API server's cluster IP, so the node has that address itself, and the API server has port 443.
ip address add 10.96.0.1/32 dev lo

# Docker mounts the kernel's settings read-only. These belong to the node's own network and cgroup namespaces.
mount --bind /proc/sys/net /proc/sys/net
for own in /proc/sys/net $(findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET); do
  mount -o remount,bind,rw "$own"
done
# The kubelet insists on setting these, so it gets copies.
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
  copy=$(mktemp -p /run)
  cat /proc/sys/$setting >"$copy"
  mount --bind "$copy" /proc/sys/$setting
done
# It also insists on the kernel's log.
ln -s /dev/null /dev/kmsg
mount --make-rshared /

# Under cgroup v2, a group that gives controllers to its children can hold no process.
if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
  mkdir /sys/fs/cgroup/init
  for pid in 1 $$; do echo $pid >/sys/fs/cgroup/init/cgroup.procs; done
  sed -E 's/\w+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
fi

ln -s /output/node/bin/{kubeadm,kubelet} /output/stock/kubectl /output/bin/kubectl-hpa /output/tools/helm /usr/local/bin
containerd --config /node/containerd.toml &>/var/log/containerd.log &

until [[ -f /var/lib/kubelet/config.yaml ]]; do sleep 1; done
while true; do
  kubelet --config /var/lib/kubelet/config.yaml --kubeconfig /etc/kubernetes/kubelet.conf \
    --bootstrap-kubeconfig /etc/kubernetes/bootstrap-kubelet.conf &>>/var/log/kubelet.log || sleep 1
done
