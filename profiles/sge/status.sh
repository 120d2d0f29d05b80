#!/bin/sh
# Tell Snakemake how job $1 stands.
if answer=$(qstat -j "$1" 2>&1); then
    case $answer in *"error reason"*) echo failed ;; *) echo running ;; esac
    exit
fi
case $answer in *qmaster* | *commlib*) echo running && exit ;; esac

# Each attempt has a record, and the last one counts. After 24 or 25, another is to come.
status=$(qacct -j "$1" 2>/dev/null | awk '
    $1 == "failed" { code = $2 + 0 }
    $1 == "exit_status" { status = code == 24 || code == 25 ? "" : code || $2 + 0 ? "failed" : "success" }
    END { print status }')

# A job reaches qacct some time after it leaves the queue, or never if it was deleted unstarted.
misses=.snakemake/sge/$1
mkdir -p .snakemake/sge && echo >>"$misses"
if [ -z "$status" ] && [ "$(wc -l <"$misses")" -lt 20 ]; then
    echo running
else
    rm "$misses"
    echo "${status:-failed}"
fi
