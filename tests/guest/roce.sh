#!/bin/bash
# Soft-RoCE in the guest: hosts n1 to n4, each with ports on the rails 0 to 3, such as n2r3:1.
#   roce.sh up BUSYBOX MODULE...   loads the kernel's modules and makes the ports
#   roce.sh mend RATE              makes every port sound, at a rate such as 5mbit
#   roce.sh shape PORT RATE        both directions of one port
#   roce.sh lose PORT N            drops every Nth packet in each direction of one port
#   roce.sh on HOST COMMAND...     runs it with that host's name and ports
# In Linux 6.1 soft-RoCE works only in the first network namespace. So the hosts share it, and
# routing rules keep their traffic on the wire.
set -euo pipefail

each_port() {
    for host in 1 2 3 4; do
        for rail in 0 1 2 3; do "$1" "n${host}r$rail" "$host" "$rail" "${@:2}"; done
    done
}

wire() {
    local address=10.9.$3.$2 table=1$2$3
    echo "link add $1 mtu 4200 up type veth peer name to-$1 mtu 4200
        link set to-$1 up master rail$3
        address add $address/24 dev $1
        route add 10.9.$3.0/24 dev $1 table $table
        rule add preference 10 from $address to $address lookup local
        rule add preference 20 iif lo from $address lookup $table"
}

add_device() { echo "link add $1 type rxe netdev $1"; }

queues() {
    for device in "$1" "to-$1"; do
        echo "qdisc replace dev $device root tbf rate $2 burst 9k limit 4m"
    done
}

# Deleting the ingress queue takes its filter along.
sound_queues() {
    queues "$1" "$4"
    for device in "$1" "to-$1"; do
        printf "qdisc %s dev $device ingress\n" replace delete
    done
}

# Not at random, so that a test always sees the same.
losses() {
    for device in "$1" "to-$1"; do
        echo "qdisc replace dev $device ingress
            filter add dev $device ingress matchall action pass random determ drop $2"
    done
}

raise() { echo "link set $1 up"; }

case $1 in
up)
    for module in "${@:3}"; do "$2" insmod "$module"; done
    for scope in /proc/sys/net/ipv4/conf/{all,default}; do
        for setting in accept_local=1 rp_filter=0 arp_ignore=1 arp_announce=2; do
            echo "${setting#*=}" >"$scope/${setting%=*}"
        done
    done
    {
        echo "rule add preference 30 lookup local"
        echo "rule delete preference 0"
        printf 'link add rail%d mtu 4200 up type bridge\n' 0 1 2 3
        each_port wire
    } | ip -batch -
    each_port add_device | rdma -b -
    ;;
mend)
    each_port raise | ip -batch -
    each_port sound_queues "$2" | tc -batch -
    ;;
shape) queues "${@:2}" | tc -batch - ;;
lose) losses "${@:2}" | tc -batch - ;;
on) exec unshare --mount --uts "$0" inside "${@:2}" ;;
inside)
    echo "$2" >/proc/sys/kernel/hostname
    mkdir -p "/run/ports/$2"
    ln -sf -t "/run/ports/$2" /sys/devices/virtual/infiniband/"$2"r?
    mount --bind "/run/ports/$2" /sys/class/infiniband
    UCX_NET_DEVICES=$2r0:1,$2r1:1,$2r2:1,$2r3:1 exec "${@:3}"
    ;;
esac
