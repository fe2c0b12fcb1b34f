#!/usr/bin/env bash
# Gives the chart its version, the CRDs, the alerts and the dashboard, then renders kube-hpa.yaml from it.
# Also writes load-history.yaml. With an argument, works on a copy of deploy/ in that directory.
set -euo pipefail

cd "$(dirname "$0")/.."
deploy=${1:-deploy}
make --no-print-directory helm
version=$(make --silent --no-print-directory version)

# Helm ignores what follows a +, and would see no upgrade between two releases on one Kubernetes.
chart_version=${version/+/-}
sed -i -e "s/^version: .*/version: ${chart_version#v}/" -e "s/^appVersion: .*/appVersion: $version/" "$deploy/chart/Chart.yaml"
history_crd=api/crds/autoscaling.kube-hpa.io_loadhistories.yaml
cp api/crds/autoscaling.kube-hpa.io_horizontalpodautoscalers.yaml "$deploy/chart/templates/crd.yaml"
cp "$history_crd" "$deploy/chart/templates/crd-load-history.yaml"
mkdir -p "$deploy/chart/files"
cp examples/monitoring/{alerts.yaml,dashboard.json} "$deploy/chart/files"

{
  echo "# Generated from api/crds and deploy/manager by hack/update-deploy.sh. DO NOT EDIT."
  grep -v '^#' "$history_crd"
  echo ---
  cat "$deploy/manager/rbac.yaml"
} >"$deploy/load-history.yaml"

rendered=$(_output/tools/helm template kube-hpa "$deploy/chart" --namespace kube-hpa --set createNamespace=true)
printf '%s\n' "# Generated from deploy/chart by hack/update-deploy.sh. DO NOT EDIT." "$rendered" >"$deploy/kube-hpa.yaml"
