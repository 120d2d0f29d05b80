# Debian's Grid Engine, for run.sh.
tools="sge_qmaster sge_execd qsub"
packages="gridengine-master gridengine-exec gridengine-client"
options=""

start_cluster() {
    # Grid Engine refuses a host whose address is 127.0.0.1.
    hostname node
    ip address add 192.0.2.1/32 dev lo
    printf '127.0.0.1 localhost\n192.0.2.1 node\n' >hosts
    mount --bind hosts /etc/hosts

    local shared=/usr/share/gridengine spool=/var/spool/gridengine
    local common=/var/lib/gridengine/default/common
    mount -t tmpfs tmpfs $spool
    mount -t tmpfs tmpfs $common
    mkdir $spool/{spooldb,qmaster,execd}
    sed 's/sgeadmin/root/' $shared/default-bootstrap >$common/bootstrap
    echo node >$common/act_qmaster
    $shared/scripts/init_cluster /var/lib/gridengine default $spool/spooldb root >init.log
    sge_qmaster

    # qconf takes its changes from an editor.
    timeout 60 sh -c 'until qconf -as node; do sleep 1; done' &>>init.log
    configure -mconf 's/^(min_[ug]id).*/\1 0/; s/(flush_time)=[^ ]*/\1=00:00:01/'
    configure -msconf 's/^(schedule_interval).*/\1 0:0:1/'
    configure -aq "s/^(hostlist).*/\1 node/; s/^(slots).*/\1 $(nproc)/; s/^(qname).*/\1 main/
        s/^(load_thresholds|pe_list).*/\1 NONE/"
    sge_execd
    timeout 120 sh -c 'until qhost -F mem_free | grep -q mem_free; do sleep 1; done'
}

configure() {
    printf '#!/bin/sh\nsleep 1\nsed -Ei "%s" "$1"\n' "$2" >editor
    chmod +x editor
    EDITOR=$state/editor qconf "$1" >>init.log
}

completed_jobs() {
    qacct -j | grep -c '^exit_status *0'
}
