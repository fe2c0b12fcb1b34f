#!/usr/bin/env bash
# Writes the node's file system to the archive given: NODE_BASE_IMAGE, or else a new Debian, with a container runtime.
set -euo pipefail

archive=$1
packages=(containerd runc containernetworking-plugins iproute2 sudo)

if [[ -n ${NODE_BASE_IMAGE:-} ]]; then
  container=$(docker create "$NODE_BASE_IMAGE" sh -c "apt-get update && apt-get install -y --no-install-recommends ${packages[*]}")
  trap 'docker rm --force "$container" >/dev/null' EXIT
  docker start --attach "$container"
  docker export --output "$archive.part" "$container"
else
  root=$(mktemp -d)
  trap 'rm -rf --one-file-system "$root"' EXIT
  chmod 755 "$root"
  debootstrap --variant=minbase --include="$(IFS=,; echo "${packages[*]}")" bookworm "$root"
  tar -C "$root" --exclude='./var/cache/apt/*' -cf "$archive.part" .
fi
mv "$archive.part" "$archive"
