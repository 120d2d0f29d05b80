#!/bin/sh
# Tell Snakemake how job $1 stands. While PBS does not answer, the job may well be running.
answer=$(qstat -x -f "$1" 2>&1)
case $answer in
    *"Unknown Job Id"*) echo failed ;;
    *"not configured to maintain job history"*)
        echo "The pbs profile needs job history. Ask for job_history_enable to be set." >&2
        exit 1
        ;;
    # A job deleted before it ran has no exit status.
    *) echo "$answer" | awk '
        $1 == "job_state" { state = $3 }
        $1 == "Exit_status" { status = $3 }
        END { print state != "F" ? "running" : status == "0" ? "success" : "failed" }' ;;
esac
