#!/usr/bin/env bash
# Gives the chart its version, the CRDs, the alerts and the dashboard, then renders kube-hpa.yaml from it.
# Also writes crds.yaml and load-history.yaml. With an argument, works on a copy of deploy/ in that directory.
set -euo pipefail

cd "$(dirname "$0")/.."
deploy=${1:-deploy}
make --no-print-directory helm
version=$(make --silent --no-print-directory version)

# Helm ignores what follows a +, and takes what follows a - for a prerelease. So v1.37.3+hpa.4 is the chart 1.37.304.
[[ $version =~ ^v([0-9]+\.[0-9]+)\.([0-9]+)\+hpa\.([0-9]+)$ ]]
chart_version=${BASH_REMATCH[1]}.$((100 * BASH_REMATCH[2] + BASH_REMATCH[3]))
sed -i -e "s/^version: .*/version: $chart_version/" -e "s/^appVersion: .*/appVersion: $version/" "$deploy/chart/Chart.yaml"
history_crd=api/crds/autoscaling.kube-hpa.io_loadhistories.yaml
{
  echo "# Generated from api/crds by hack/update-deploy.sh. DO NOT EDIT."
  grep -v '^#' api/crds/autoscaling.kube-hpa.io_horizontalpodautoscalers.yaml
  echo ---
  grep -v '^#' "$history_crd"
} >"$deploy/crds.yaml"
printf '%s\n' '{{- if ne (toString .Values.crds) "false" }}' "$(<"$deploy/crds.yaml")" '{{- end }}' >"$deploy/chart/templates/crds.yaml"
mkdir -p "$deploy/chart/files"
cp examples/monitoring/{alerts.yaml,dashboard.json} "$deploy/chart/files"

{
  echo "# Generated from api/crds and deploy/manager by hack/update-deploy.sh. DO NOT EDIT."
  grep -v '^#' "$history_crd"
  echo ---
  cat "$deploy/manager/rbac.yaml"
} >"$deploy/load-history.yaml"

rendered=$(_output/tools/helm template kube-hpa "$deploy/chart" --namespace kube-hpa --set createNamespace=true,crds=false)
printf '%s\n' "# Generated from deploy/chart by hack/update-deploy.sh. DO NOT EDIT." "$rendered" >"$deploy/kube-hpa.yaml"
