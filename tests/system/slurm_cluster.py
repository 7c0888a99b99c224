"""A real Slurm of its own, in network and PID namespaces that end with it.

It shares no configuration, munge key, socket or port with any other, so it cannot touch one.
"""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BUILD, check_outcome, launched_environment

NODES = ["n1", "n2", "n3", "n4"]
DAEMONS = ["munged", "slurmctld", "slurmd", "srun", "unshare", "nsenter", "ip"]
SEARCH_PATH = f"{BUILD}:{os.environ['PATH']}:/usr/sbin:/sbin"


def why_not():
    if os.geteuid() != 0:
        return "starting Slurm needs root"
    missing = [name for name in DAEMONS if not shutil.which(name, path=SEARCH_PATH)]
    if missing:
        return f"not installed: {', '.join(missing)}"
    if subprocess.run(["unshare", "--net", "--pid", "--fork", "true"], check=False).returncode:
        return "namespaces cannot be made here"
    return None


def configuration(home):
    # A job that has a whole node must own all of this machine, and all of the simulator's host.
    simulated = (BUILD / "tests/sim/host.xml").read_text().count('<object type="PU"')
    cpus = max(len(os.sched_getaffinity(0)), simulated)
    nodes = "".join(
        f"NodeName={name} NodeAddr=127.0.0.1 NodeHostname=localhost Port={17001 + i}"
        f" CPUs={cpus} RealMemory={8000 * cpus}\n"
        for i, name in enumerate(NODES)
    )
    return f"""ClusterName=bwstest
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=17000
SlurmUser=root
AuthType=auth/munge
# Slurm holds a requeued job for cred_expire, whose default is as long as the tests wait.
AuthInfo=socket={home}/munge.socket,cred_expire=30
StateSaveLocation={home}/state
SlurmctldPidFile={home}/slurmctld.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdSpoolDir={home}/%n/spool
SlurmdPidFile={home}/%n/slurmd.pid
SlurmdLogFile={home}/%n/slurmd.log
TmpFS={home}/%n/tmp
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=2000
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
ReturnToService=2
KillWait=6
MpiDefault=none
MailProg=/bin/true
{nodes}PartitionName=test Nodes={",".join(NODES)} Default=YES State=UP
"""


def boot_script(home):
    return f"""set -e
hostname localhost
ip link set lo up
# Slurm resolves no address, not even loopback, unless some other interface has one.
ip link add inner type veth peer name outer
ip address add 192.0.2.1/24 dev inner
ip link set inner up
ip link set outer up
munged --force --key-file={home}/munge.key --socket={home}/munge.socket \\
    --pid-file={home}/munged.pid --log-file={home}/munged.log --seed-file={home}/munged.seed
slurmctld
for node in {" ".join(NODES)}; do slurmd -N $node; done
touch {home}/booted
# As process 1, this shell reaps orphans for as long as it waits.
sleep 3600 & wait
"""


class SlurmCluster:
    def __init__(self):
        self.home = Path(tempfile.mkdtemp(prefix="bws-slurm-"))
        self.home.chmod(0o755)
        for folder in ["state", *(f"{n}/{sub}" for n in NODES for sub in ("spool", "tmp"))]:
            (self.home / folder).mkdir(parents=True)
        (self.home / "munge.key").write_bytes(os.urandom(64))
        (self.home / "munge.key").chmod(0o600)
        (self.home / "slurm.conf").write_text(configuration(self.home))
        (self.home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        namespaces = ["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
        with (self.home / "boot.log").open("w") as log:
            self.keeper = subprocess.Popen(
                [
                    # Its jobs have deadlines, so the tests beside them must not hold them up.
                    *["nice", "-n", "-10"],
                    "setpriv",
                    "--pdeathsig",
                    "KILL",
                    "unshare",
                    *namespaces,
                    "bash",
                    "-c",
                    boot_script(self.home),
                ],
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def environment(self, **extra):
        own = {"SLURM_CONF": self.home / "slurm.conf", "PATH": SEARCH_PATH}
        # The nodes share one /dev/shm and one host name, so their segments would collide.
        own["OMPI_MCA_btl"] = "self,tcp"
        return launched_environment(**{**own, **extra})

    def inside(self, command):
        pid = self.keeper.pid
        init = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
        spaces = ["--net", "--uts", "--pid", "--mount"]
        return ["nsenter", "-t", init, *spaces, f"--wdns={Path.cwd()}", *map(str, command)]

    def call(self, *command, code=0, env=None, timeout=120):
        done = subprocess.run(
            self.inside(command),
            env=self.environment(**(env or {})),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        check_outcome(done, code)
        return done

    def start(self, *command, env=None):
        return subprocess.Popen(
            self.inside(command),
            env=self.environment(**(env or {})),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def states(self):
        listing = self.call("sinfo", "-hN", "-o", "%N %t", code=None).stdout
        return dict(line.split() for line in listing.splitlines())

    def wait_until_idle(self, seconds=60):
        end = time.monotonic() + seconds
        while time.monotonic() < end and self.keeper.poll() is None:
            if (self.home / "booted").exists() and self.states() == dict.fromkeys(NODES, "idle"):
                return
            time.sleep(0.1)
        raise AssertionError(f"Slurm's nodes did not become idle:\n{self.logs()}")

    def logs(self):
        return "\n".join(log.read_text()[-1500:] for log in self.home.glob("**/*.log"))

    def stop(self):
        self.keeper.kill()
        self.keeper.wait()
        shutil.rmtree(self.home, ignore_errors=True)
