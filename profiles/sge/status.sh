#!/bin/sh
# Tell Snakemake how job $1 stands. A job reaches qacct some time after it leaves the queue.
if queued=$(qstat -j "$1" 2>/dev/null); then
    case $queued in *"error reason"*) echo failed ;; *) echo running ;; esac
else
    qacct -j "$1" 2>/dev/null | awk '
        $1 == "failed" || $1 == "exit_status" { ended = 1; if ($2 != 0) failed = 1 }
        END { print failed ? "failed" : ended ? "success" : "running" }'
fi
