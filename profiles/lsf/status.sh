#!/bin/sh
# Tell Snakemake how job $1 stands. While LSF does not answer, the job may well be running.
bjobs -noheader -o stat "$1" 2>&1 | awk '
    $1 == "DONE" { status = "success" }
    $1 == "EXIT" || $1 == "ZOMBI" || /is not found/ { status = "failed" }
    END { print status ? status : "running" }'
