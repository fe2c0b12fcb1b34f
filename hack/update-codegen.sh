#!/usr/bin/env bash
# Regenerates deepcopy, protobuf, OpenAPI definitions and the typed client from the types in staging/.
# Needs protoc. With an argument, works on a copy of the repository in that directory.
set -euo pipefail

repo=$(cd "$(dirname "$0")/.." && pwd)
root=${1:-$repo}
module=github.com/kube-hpa/api
types=$module/autoscaling/v2
history=$module/loadhistory/v1

export PATH=$repo/_output/tools:$PATH
go -C "$repo/hack/tools" build -o "$repo/_output/tools/" tool

imports=$(mktemp -d)
trap 'rm -rf "$imports"' EXIT

# protoc finds imports by Go path, so link each module under one root.
link_module() {
  mkdir -p "$imports/$(dirname "$2")"
  ln -s "$(go -C "$1" list -m -f '{{.Dir}}' "$2")" "$imports/$2"
}

cd "$root/staging/src/$module"
go mod download
link_module . "$module"
link_module . k8s.io/api
link_module . k8s.io/apimachinery
link_module "$repo/hack/tools" github.com/gogo/protobuf

deepcopy-gen --output-file zz_generated.deepcopy.go "$types" "$history"

stock=(
  -k8s.io/apimachinery/pkg/{util/intstr,api/resource,runtime/schema,runtime,apis/meta/v1}
  -k8s.io/api/{core/v1,autoscaling/v2}
)
go-to-protobuf --go-header-file /dev/null --output-dir "$imports" --packages "$types" \
  --apimachinery-packages="$(IFS=,; echo "${stock[*]}")"

# Only our package is an input: stock's would overwrite our definitions, which share their names.
openapi-gen --output-dir "$root/pkg/generated/openapi" --output-pkg github.com/kube-hpa/kube-hpa/pkg/generated/openapi \
  --output-file zz_generated.openapi.go --output-model-name-file zz_generated.model_name.go \
  --report-filename "$root/api/api-rules/violation_exceptions.list" "$types"
# These are for hack/crd alone, so they stay out of the API server.
openapi-gen --output-dir "$root/pkg/generated/loadhistory" --output-pkg github.com/kube-hpa/kube-hpa/pkg/generated/loadhistory \
  --output-file zz_generated.openapi.go "$history"

rm -rf client/clientset
client-gen --clientset-name clientset --input-base "$module" --input autoscaling/v2 --prefers-protobuf \
  --output-dir client --output-pkg "$module/client"

cd "$root"
deepcopy-gen --output-file zz_generated.deepcopy.go ./pkg/apis/autoscaling
