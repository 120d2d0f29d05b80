#!/usr/bin/env bash
# Snakemake runs this in the new environment. Jobs must use the very code that planned them.
set -euo pipefail
packages=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
ln -sfn "$READTREND_PACKAGE" "$packages/readtrend"
