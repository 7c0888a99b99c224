#!/usr/bin/env python3
"""Time and memory of import and check, on fleets with 8 devices a host and 9 probes a device."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DEVICES = ["numa0", "numa1", "numa2", "numa3", "gpu0", "gpu1", "gpu2", "gpu3"]
PROBES = [(access, 1 << size) for access in ("copy", "read", "write") for size in (15, 20, 30)]
SLOWED_EVERY = 100


def write_fleet(path: Path, hosts: int) -> None:
    chance = random.Random(hosts)
    with path.open("w") as file:
        file.write("host,device,access,working_set_bytes,bandwidth_bytes_per_s,model\n")
        for host in range(hosts):
            usual = 1e11 if host % SLOWED_EVERY else 9e10
            for device in DEVICES:
                for access, size in PROBES:
                    rate = usual * chance.gauss(1, 0.01)
                    file.write(f"cn{host},{device},{access},{size},{rate:.0f},{device[:-1]}\n")


def cost_of(command: list[str], exit_code: int) -> tuple[float, float]:
    """Seconds by the clock, and the peak resident size in MB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != exit_code:
        sys.exit(f"{' '.join(command)}: exit {child.returncode}, not {exit_code}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure(program: str, hosts: int, repeats: int, folder: Path) -> None:
    source, survey = folder / "fleet.csv", str(folder / "fleet.h5")
    write_fleet(source, hosts)
    check = [program, "check", survey]
    commands = {
        "import": ([program, "import", "--force", "-o", survey, str(source)], 0),
        "check": (check, 1),
        "check json": ([*check, "--format", "json"], 1),
        "check baseline": ([*check, "--baseline", survey], 1),
    }
    for name, (command, exit_code) in commands.items():
        seconds, megabytes = zip(
            *(cost_of(command, exit_code) for _ in range(repeats)), strict=True
        )
        median = statistics.median(seconds)
        print(
            f"{name:15}{hosts:7}{median:10.2f}{min(seconds):8.2f}{max(seconds):8.2f}"
            f"{1e6 * median / hosts:11.0f}{max(megabytes):9.0f}"
        )
    listing = subprocess.run([*check, "--format", "hostfile"], capture_output=True, check=False)
    if listing.stdout.decode().split() != [f"cn{n}" for n in range(0, hosts, SLOWED_EVERY)]:
        sys.exit("check did not name exactly the hosts that were slowed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bwsurvey", default="build/bwsurvey")
    parser.add_argument("--hosts", type=int, nargs="+", default=[1000, 3000, 10000])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print("command          hosts  median s   least    most  us a host  peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for hosts in options.hosts:
            measure(options.bwsurvey, hosts, options.repeats, Path(folder))


if __name__ == "__main__":
    main()
