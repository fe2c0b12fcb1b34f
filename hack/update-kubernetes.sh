#!/usr/bin/env bash
# Moves every module to a patch release of Kubernetes, such as v1.N.P.
set -euo pipefail
cd "$(dirname "$0")/.."

current=$(awk '$1 == "k8s.io/kubernetes" { print $2 }' go.mod)
release=${1:-}
if [[ $# -ne 1 || ! $release =~ ^v1\.[0-9]+\.[0-9]+$ ]]; then
  echo "Usage: hack/update-kubernetes.sh ${current%.*}.PATCH" >&2
  exit 2
fi
if [[ ${release%.*} != "${current%.*}" ]]; then
  echo "$release is not a patch release of ${current%.*}. Follow docs/contributing.md#move-to-a-new-kubernetes." >&2
  exit 2
fi

# Nothing is changed unless the release exists.
go list -m "k8s.io/kubernetes@$release" >/dev/null

# Kubernetes v1.N.P goes with v0.N.P of its libraries. hack/metrics-server has a Kubernetes of its own.
old=${current#v1}
sed -i -E "/k8s\.io\//s/ (v[01])${old//./\\.}( |$)/ \1${release#v1}\2/" \
  go.mod staging/src/github.com/kube-hpa/api/go.mod hack/tools/go.mod hack/helm/go.mod
hack/update-tidy.sh
hack/update-deploy.sh

echo "Moved from $current to $release. Now run: make test"
