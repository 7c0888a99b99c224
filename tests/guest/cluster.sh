#!/bin/bash
# Sets up the cluster of confined_slurm.py. It is run inside the guest.
#   cluster.sh install BWSURVEY SIM FAKE_GPU
#   cluster.sh restart CONFIGURATION_FOLDER GPUS...     with one count for each node
set -euo pipefail
shopt -s nullglob
if [[ $(</sys/class/dmi/id/sys_vendor) != bwsurvey ]]; then
    echo "cluster.sh: this is not the tests' guest" >&2
    exit 2
fi

install_programs() {
    ln -sf "$1" /usr/local/bin/bwsurvey
    # Only its devices are simulated here: the cores, and who owns them, are what is tested.
    printf '#!/bin/bash\nSIM_TOPOLOGY=real exec %q "$@"\n' "$2" >/usr/local/bin/bwsurvey-sim
    chmod +x /usr/local/bin/bwsurvey-sim
    ln -sf "$3" /usr/local/bin/bwsurvey-fake-gpu.real
    install -t /usr/local/bin "${0%/*}"/bin/*
}

start_munge() {
    mkdir -p /run/munge
    head -c 64 /dev/urandom >/run/munge/key
    chmod 600 /run/munge/key
    munged --force --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
}

# make_gpus NODE COUNT: what the NVIDIA driver would show, as tests/cuda/fake/main.c reads it.
make_gpus() {
    local root=/run/cluster/$1/root gpu
    mkdir -p "$root/dev"
    for ((gpu = 0; gpu < $2; gpu++)); do
        # Unused virtual terminals: they open, and each has a number of its own for the cgroup.
        [[ -e /dev/nvidia$gpu ]] || mknod -m 666 "/dev/nvidia$gpu" c 4 $((20 + gpu))
        ln -s "/dev/nvidia$gpu" "$root/dev"
        local address=0000:${gpu}8:00.0
        local bus=$root/sys/bus/pci/devices/$address driver=$root/proc/driver/nvidia/gpus/$address
        mkdir -p "$bus" "$driver"
        echo 0x10de >"$bus/vendor"
        echo 0x030200 >"$bus/class"
        echo $((2 * gpu / $2)) >"$bus/numa_node"
        echo "Device Minor: $gpu" >"$driver/information"
    done
}

# The daemons, and what is left in Slurm's cgroups.
slurm_processes() {
    cat /dev/null /run/cluster/*.pid /run/cluster/*/*.pid
    find /sys/fs/cgroup -path '*slurm*' -name cgroup.procs -exec cat {} +
}

stop_slurm() {
    local pid group
    for pid in $(slurm_processes || true); do
        while kill -KILL "$pid" 2>/dev/null; do sleep 0.05; done
    done
    # Their limits would outlive the configuration that set them.
    for group in /sys/fs/cgroup/*/*slurm*; do
        find "$group" -depth -type d -delete
    done
    rm -rf /run/cluster
}

# start_slurmd NODE, in a subshell
start_slurmd() {
    if [[ -d /sys/fs/cgroup/system.slice ]]; then
        mkdir -p "/sys/fs/cgroup/system.slice/slurmd-$1.service"
        echo $BASHPID >"/sys/fs/cgroup/system.slice/slurmd-$1.service/cgroup.procs"
    fi
    unshare --uts sh -c "hostname $1 && exec slurmd -N $1"
}

start_slurm() {
    mkdir -p /etc/slurm /run/cluster/state
    cp "$1"/*.conf /etc/slurm
    shift
    slurmctld
    local number=0 gpus node
    for gpus; do
        node=n$((++number))
        mkdir -p "/run/cluster/$node"/{spool,tmp}
        make_gpus "$node" "$gpus"
        (start_slurmd "$node")
    done
}

case $1 in
install)
    install_programs "${@:2}"
    start_munge
    ;;
restart)
    stop_slurm
    start_slurm "${@:2}"
    ;;
esac
