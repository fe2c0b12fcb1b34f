#!/usr/bin/env bash
# Packs the IANA time zone database that the programs carry. The argument is a compiled one, as Debian's package tzdata has it.
set -euo pipefail
archive=$(cd "$(dirname "$0")/.." && pwd)/pkg/apis/annotations/calendar/zones.tar.gz
cd "${1:-/usr/share/zoneinfo}"
head -1 tzdata.zi
# tzdata.zi names each zone and each link.
awk '$1 == "Z" { print $2 } $1 == "L" { print $3 }' tzdata.zi | LC_ALL=C sort |
  tar --create --dereference --hard-dereference --mtime=@0 --owner=0 --group=0 --numeric-owner --files-from=- | gzip -9n >"$archive"
