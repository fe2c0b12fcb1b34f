#!/usr/bin/env bash
# Writes the archive and the three images of each architecture given, the chart, the manifests, the plugin's archive for
# each of PLUGIN_PLATFORMS with a krew manifest, then their checksums. Run it through `make release`, which sets the variables.
set -euo pipefail
cd "$(dirname "$0")/.."

: "${VERSION:?run make release}" "${IMAGE_REPOSITORY:?must not be empty}" "${RELEASE_URL:?must not be empty}"
for arch in "$@"; do
  [[ $arch == amd64 || $arch == arm64 ]] || { echo "ARCHES may hold amd64 and arm64, not $arch." >&2; exit 2; }
done
read -ra platforms <<<"${PLUGIN_PLATFORMS:?must not be empty}"
for platform in "${platforms[@]}"; do
  [[ $platform =~ ^(linux|darwin|windows)/(amd64|arm64)$ ]] ||
    { echo "PLUGIN_PLATFORMS may hold linux, darwin or windows with /amd64 or /arm64, not $platform." >&2; exit 2; }
done

commit=$(git rev-parse HEAD)
committed=$(git log -1 --format=%ct)
release=$PWD/_output/release
stage=$PWD/_output/stage
rm -rf "$release" "$stage"
mkdir -p "$release"
go -C hack/image build -o "$PWD/_output/tools/" .

pack() {
  echo "Writing $1.tar.gz."
  tar -C "$stage" -czf "$release/$1.tar.gz" --sort=name --mtime="@$committed" \
    --owner=0 --group=0 --numeric-owner --mode=a+rX,go-w "$1"
}

for arch in "$@"; do
  name=kube-hpa-$VERSION-linux-$arch
  GOOS=linux GOARCH=$arch make --no-print-directory local-binaries OUT="$stage/$name" COMMIT="$commit"

  for binary in kube-apiserver kube-controller-manager kube-hpa-controller; do
    echo "Writing the $binary image for $arch."
    _output/tools/image -binary "$stage/$name/bin/$binary" -arch "$arch" -version "$VERSION" \
      -repository "$IMAGE_REPOSITORY" -base "$BASE_IMAGE" -output "$release/$binary-$VERSION-linux-$arch.image.tar"
  done

  git ls-files -z LICENSE README.md CHANGELOG.md docs examples deploy/kustomize | xargs -0 cp --parents -t "$stage/$name"
  pack "$name"
done

echo "Writing the chart and the manifests."
cp -R deploy "$stage"
sed -i "s|^  repository: .*|  repository: $IMAGE_REPOSITORY/kube-hpa-controller|" "$stage/deploy/chart/values.yaml"
hack/update-deploy.sh "$stage/deploy"
cp "$stage"/deploy/{crds,kube-hpa,load-history}.yaml "$release"
cp examples/monitoring/dashboard.json "$release/grafana-dashboard.json"
# Without its namespace, the rule goes into whichever one Prometheus reads.
_output/tools/helm template kube-hpa "$stage/deploy/chart" --set monitoring.prometheusRule=true \
  --show-only templates/prometheus-rule.yaml | sed '/^  namespace:/d' >"$release/prometheus-rule.yaml"
find "$stage/deploy" -exec touch --date="@$committed" {} +
_output/tools/helm package "$stage/deploy/chart" --destination "$release" >/dev/null

# krew ignores what follows a +, and would see no upgrade between two releases on one Kubernetes.
cat >"$release/hpa.yaml" <<MANIFEST
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: hpa
spec:
  version: ${VERSION/+/-}
  shortDescription: Explain, check and simulate HPAs
  description: |
    Explains the count of a HorizontalPodAutoscaler, lists what is wrong with
    HPAs in a cluster or in manifests, and replays a load through their
    decisions. It works on any cluster, and only reads.
  platforms:
MANIFEST

for platform in "${platforms[@]}"; do
  os=${platform%/*} arch=${platform#*/}
  name=kubectl-hpa-$VERSION-$os-$arch
  echo "Building kubectl-hpa for $platform. A first build for a platform takes minutes."
  GOOS=$os GOARCH=$arch make --no-print-directory kubectl-hpa BIN="$stage/$name" COMMIT="$commit"
  cp LICENSE "$stage/$name"
  pack "$name"
  cat >>"$release/hpa.yaml" <<MANIFEST
  - selector:
      matchLabels: {os: $os, arch: $arch}
    uri: ${RELEASE_URL%/}/$name.tar.gz
    sha256: "$(sha256sum <"$release/$name.tar.gz" | cut -d ' ' -f 1)"
    files:
    - {from: "$name/*", to: .}
    bin: kubectl-hpa$(GOOS=$os go env GOEXE)
MANIFEST
done

rm -rf "$stage"
cd "$release"
shopt -s nullglob
sha256sum -- *.tar *.tar.gz *.tgz *.yaml *.json | tee SHA256SUMS
