#!/usr/bin/env bash
# Writes the archive and the two images of each architecture given, then their checksums.
# Run it through `make release`, which sets VERSION, IMAGE_REPOSITORY and BASE_IMAGE.
set -euo pipefail
cd "$(dirname "$0")/.."

: "${VERSION:?run make release}" "${IMAGE_REPOSITORY:?must not be empty}"
for arch in "$@"; do
  [[ $arch == amd64 || $arch == arm64 ]] || { echo "ARCHES may hold amd64 and arm64, not $arch." >&2; exit 2; }
done

commit=$(git rev-parse HEAD)
committed=$(git log -1 --format=%ct)
release=$PWD/_output/release
stage=$PWD/_output/stage
rm -rf "$release" "$stage"
mkdir -p "$release"
go -C hack/image build -o "$PWD/_output/tools/" .

for arch in "$@"; do
  name=kube-hpa-$VERSION-linux-$arch
  GOOS=linux GOARCH=$arch make --no-print-directory local-binaries OUT="$stage/$name" COMMIT="$commit"

  for binary in kube-apiserver kube-controller-manager; do
    echo "Writing the $binary image for $arch."
    _output/tools/image -binary "$stage/$name/bin/$binary" -arch "$arch" -version "$VERSION" \
      -repository "$IMAGE_REPOSITORY" -base "$BASE_IMAGE" -output "$release/$binary-$VERSION-linux-$arch.image.tar"
  done

  echo "Writing $name.tar.gz."
  git ls-files -z LICENSE README.md CHANGELOG.md docs 'examples/*.yaml' | xargs -0 cp --parents -t "$stage/$name"
  tar -C "$stage" -czf "$release/$name.tar.gz" --sort=name --mtime="@$committed" \
    --owner=0 --group=0 --numeric-owner --mode=a+rX,go-w "$name"
done

rm -rf "$stage"
cd "$release"
sha256sum -- *.tar *.tar.gz | tee SHA256SUMS
