#!/bin/sh
# Tell Snakemake how job $1 stands. A job deleted before it ran has no exit status.
qstat -x -f "$1" 2>/dev/null | awk '
    $1 == "job_state" { state = $3 }
    $1 == "Exit_status" { status = $3 }
    END { print state != "F" ? "running" : status == "0" ? "success" : "failed" }'
