#!/bin/sh
# Tell Snakemake how job $1 stands.
case $(bjobs -noheader -o stat "$1" 2>/dev/null) in
    DONE*) echo success ;;
    EXIT* | ZOMBI*) echo failed ;;
    *) echo running ;;
esac
