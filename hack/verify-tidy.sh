#!/usr/bin/env bash
# Fails if go mod tidy would change any module.
set -euo pipefail

"$(dirname "$0")/update-tidy.sh" -diff || {
  echo "A module is not tidy. Run hack/update-tidy.sh." >&2
  exit 1
}
