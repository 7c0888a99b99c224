"""A machine under qemu's software emulation, which runs this host's programs.

Speeds in it mean nothing, but NUMA binding, cpusets, memory limits and device rules are real.
It has no network device, and can write only to pytest's temporary folder.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BUILD, ROOT, check_outcome

HERE = Path(__file__).resolve().parent
# Debian's kernel, static busybox and udev, as scripts/test unpacks them.
BOOT_FILES = Path(os.environ.get("BWS_GUEST_BOOT", ROOT / "build-guest")).resolve()
QEMU = "qemu-system-x86_64"
# In the order of loading. One that the kernel has built in is not found, and not needed.
MODULES = """virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci
    netfs fscache 9pnet 9pnet_virtio 9p overlay dummy""".split()  # noqa: SIM905
KERNEL_OPTIONS = (
    "console=ttyS0 panic=-1"
    # A starved emulator must not be taken for a broken clock or a hung CPU.
    " tsc=reliable no_timer_check nowatchdog"
    # Less to emulate. At fixed addresses, a library is translated once for all processes.
    " mitigations=off init_on_alloc=0 norandmaps"
    " rdinit=/busybox -- sh /init.sh"
)

# For each NUMA node, the CPUs of each of its cores. The last node is memory alone.
CORES = {0: [(0, 1), (2, 3)], 1: [(4, 5), (6, 7)], 2: []}
NODE_MIB = 2048
BIOS_VERSION = "guest-1.2"
TIMEOUT_S = 600  # a loaded host runs the guest many times slower than an idle one


def why_not():
    if not shutil.which(QEMU):
        return f"{QEMU} is not installed"
    if not list(BOOT_FILES.glob("boot/vmlinuz-*")):
        return f"{BOOT_FILES} has no kernel"
    return None


def hardware(memory_devices, counts_instructions):
    # With a thread for each CPU it is no quicker on a small host, and a boot can hang.
    options = ["-accel", "tcg,thread=single", "-nodefaults", "-nic", "none"]
    # As AMD's, which is the default, the emulated CPU cannot tell Linux of its SMT.
    # String copies by the byte, and a fifth level of page tables, are slow to emulate.
    options += ["-cpu", "max,vendor=GenuineIntel,erms=off,fsrm=off,la57=off"]
    if counts_instructions:
        return [*options, "-icount", "shift=0", "-m", f"{NODE_MIB}M"]
    options += ["-smp", "8,sockets=2,cores=2,threads=2", "-m", f"{len(CORES) * NODE_MIB}M"]
    for node, cores in CORES.items():
        cpus = "".join(f",cpus={cpu}" for core in cores for cpu in core)
        options += ["-object", f"memory-backend-ram,id=ram{node},size={NODE_MIB}M"]
        options += ["-numa", f"node,nodeid={node},memdev=ram{node}{cpus}"]
    options += ["-smbios", f"type=0,vendor=bwsurvey,version={BIOS_VERSION}"]
    options += ["-smbios", "type=1,manufacturer=bwsurvey,product=guest,serial=G0001"]
    own_dimms = "type=17,loc_pfx=DIMM,bank=P0_Node0_Channel0,speed=3200"
    for entry in [f"file={path}" for path in memory_devices] or [own_dimms]:
        options += ["-smbios", entry]
    return options


def make_initramfs(path, cgroup, shares):
    """`shares` has the tag, folder and mount options of each folder that the guest mounts."""
    tree = path.with_suffix(".tree")
    (tree / "modules").mkdir(parents=True)
    busybox = shutil.copy(next(BOOT_FILES.glob("**/bin/busybox")), tree)
    shutil.copy(HERE / "init.sh", tree)
    known = {file.name.split(".")[0]: file for file in BOOT_FILES.glob("**/*.ko*")}
    modules = [known[name] for name in MODULES if name in known]
    for module in modules:
        shutil.copy(module, tree / "modules")
    mounts = "; ".join(shlex.join(["share", *map(str, share)]) for share in shares)
    names = " ".join(module.name for module in modules)
    (tree / "settings").write_text(
        f"CGROUP={cgroup}\nMODULES='{names}'\nmount_shares() {{ {mounts}; }}\n"
    )
    listing = "".join(f"{file.relative_to(tree)}\n" for file in sorted(tree.rglob("*")))
    with path.open("wb") as archive:
        pack = [busybox, "cpio", "-o", "-H", "newc"]
        subprocess.run(pack, cwd=tree, input=listing.encode(), stdout=archive, check=True)


class Process:
    """A command that was started in the guest."""

    def __init__(self, guest, command, folder):
        self.guest, self.command, self.folder = guest, command, folder

    def read(self, name):
        """What it has written so far to "stdout" or "stderr"."""
        path = self.folder / name
        return path.read_text(errors="replace") if path.exists() else ""

    def poll(self):
        status = self.read("status")
        return int(status) if status.endswith("\n") else None

    def wait(self, code=0, timeout=TIMEOUT_S):
        """Checks the exit code, as harness.call does."""
        self.guest.wait_for(
            lambda: self.poll() is not None,
            lambda: f"{self.command} did not end:\n{self.read('stdout')}\n{self.read('stderr')}",
            timeout,
        )
        output = self.read("stdout"), self.read("stderr")
        done = subprocess.CompletedProcess(self.command, self.poll(), *output)
        check_outcome(done, code)
        return done

    def kill(self, signal="KILL"):
        """Signals its process group."""
        self.guest.wait_for(lambda: self.read("pid"), lambda: f"{self.command} did not start")
        self.guest.shell(f"kill -{signal} -- -{int(self.read('pid'))}", code=None)


class Guest:
    """`scratch`, the source and the build have the same paths inside as outside.

    `memory_devices` are files of one SMBIOS structure each, in place of qemu's own.
    With `counts_instructions` it has one CPU, on which an instruction takes 1 ns however busy this
    host is. So rates in it can be checked.
    """

    def __init__(self, scratch, cgroup, memory_devices=(), counts_instructions=False):
        self.cgroup = cgroup
        self.home = Path(tempfile.mkdtemp(prefix=f"guest-{cgroup}-", dir=scratch))
        self.console = self.home / "console.log"
        self.console.touch()
        self.environment = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin", "HOME": "/root"}
        self.processes = []

        programs = [ROOT] if BUILD.is_relative_to(ROOT) else sorted([ROOT, BUILD])
        shares = [(f"files{i}", folder, "ro,cache=loose") for i, folder in enumerate(programs)]
        shares.append(("scratch", scratch, "cache=none"))
        make_initramfs(self.home / "initramfs", cgroup, shares)

        command = ["setpriv", "--pdeathsig", "KILL", QEMU, "-no-reboot"]
        command += hardware(memory_devices, counts_instructions)
        for tag, folder, *_ in [("usr", "/usr"), ("etc", "/etc"), *shares]:
            access = "" if tag == "scratch" else ",readonly=on"
            share = f"local,path={folder},mount_tag={tag},security_model=none,multidevs=remap"
            command += ["-virtfs", share + access]
        command += ["-kernel", max(BOOT_FILES.glob("boot/vmlinuz-*")), "-append", KERNEL_OPTIONS]
        command += ["-initrd", self.home / "initramfs", "-display", "none"]
        command += ["-serial", f"file:{self.console}", "-serial", "stdio"]
        with (self.home / "qemu.log").open("w") as log:
            self.qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        try:
            self.wait_for(lambda: b"guest: ready" in self.console.read_bytes(), lambda: "no boot")
        except BaseException:
            self.stop()
            raise

    def wait_for(self, condition, describe_failure, timeout=TIMEOUT_S, interval=0.05):
        end = time.monotonic() + timeout
        while not condition():
            if self.qemu.poll() is not None or time.monotonic() > end:
                logs = (log.read_text(errors="replace")[-3000:] for log in self.home.glob("*.log"))
                raise AssertionError("\n".join([describe_failure(), *logs]))
            time.sleep(interval)

    def start(self, *command, env=None):
        """Starts it as root, in the current folder, which must be below `scratch`."""
        folder = Path(tempfile.mkdtemp(prefix="command-", dir=self.home))
        settings = [f"{k}={v}" for k, v in {**self.environment, **(env or {})}.items()]
        words = shlex.join(map(str, command))
        # A shell's background jobs start with SIGINT and SIGQUIT ignored.
        (folder / "command").write_text(
            f"echo $$ >{shlex.quote(str(folder))}/pid\n"
            f"cd {shlex.quote(str(Path.cwd()))} &&\n"
            f"exec /usr/bin/env --default-signal -i {shlex.join(settings)} {words}\n"
        )
        self.qemu.stdin.write(f"{folder}\n".encode())
        self.qemu.stdin.flush()
        self.processes.append(Process(self, words, folder))
        return self.processes[-1]

    def call(self, *command, code=0, env=None, timeout=TIMEOUT_S):
        return self.start(*command, env=env).wait(code, timeout)

    def shell(self, script, **options):
        return self.call("bash", "-ec", script, **options)

    def kill_processes(self):
        """Ends the commands that are still running."""
        running, self.processes = [p for p in self.processes if p.poll() is None], []
        for process in running:
            process.kill()

    def stop(self):
        self.qemu.kill()
        self.qemu.wait()
