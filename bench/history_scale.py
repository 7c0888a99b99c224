#!/usr/bin/env python3
"""The time and memory of bwsurvey-history on a year of nightly surveys of 2,000 made-up hosts."""

import argparse
import datetime
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from waits import ROOT, cost_of, summary

GOAL_SECONDS, GOAL_MEGABYTES = 60, 2000
FIRST_NIGHT = datetime.datetime(2025, 1, 1, 2, tzinfo=datetime.UTC)
# The standard profile's probes: access, bytes and level.
PROBES = [(a, 1 << 30, "memory") for a in ("copy", "read", "write", "triad")]
PROBES += [(f"{a}+streaming", 1 << 30, "memory") for a in ("copy", "write", "triad")]
PROBES += [(a, 1 << (10 + 4 * n), f"L{n}") for a in ("copy", "read", "write") for n in (1, 2, 3)]


def import_night(program: Path, path: Path, hosts: int, domains: int) -> None:
    lines = ["host,device,access,working_set_bytes,level,bandwidth_bytes_per_s,model,bios_version"]
    for domain in range(domains):
        ring = (f"read+memory=numa{(domain + 1) % domains}", 1 << 30, "memory")
        for access, size, level in [*PROBES, *([ring] if domains > 1 else [])]:
            probe = f"numa{domain},{access},{size},{level},1e11,Made-up CPU,1.0"
            lines += [f"cn{host},{probe}" for host in range(hosts)]
    command = [str(program), "import", "-o", str(path), "--start-time", "2025-01-01", "-"]
    subprocess.run(command, input="\n".join(lines).encode(), check=True)


def make_year(template: Path, folder: Path, nights: int) -> None:
    """Copies of one import, each with its own date and figures, which saves 364 imports. cn1
    decays, cn2 steps, cn3 is slow every sixth night, and the fleet steps with its BIOS."""
    draw = np.random.default_rng(1)
    with h5py.File(template) as file:
        hosts = file["measurements/host"][:][file["observations/measurement"][:]]
    for night in range(nights):
        share = np.ones(hosts.max() + 1)
        share[1:4] = 1 - 0.04 * night / nights, 1 - 0.06 * (night > nights / 3), 1
        share[3] -= 0.2 * (night % 6 == 5)
        is_updated = night > 2 * nights / 3
        start = FIRST_NIGHT + datetime.timedelta(night)
        with h5py.File(shutil.copy(template, folder / f"{start:%F}.h5"), "r+") as file:
            rates = 1e11 * share[hosts] * draw.normal(1 - 0.05 * is_updated, 0.005, len(hosts))
            file["observations/value"][:] = rates
            file["runs/start_unix_ns"][0] = int(start.timestamp()) * 10**9
            file["runs/start_time"][0] = f"{start:%FT%TZ}"
            if is_updated:
                file["hosts/bios_version"][:] = "2.0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build-test/bwsurvey")
    parser.add_argument("--hosts", type=int, default=2000)
    parser.add_argument("--domains", type=int, default=8, help="NUMA domains of each host")
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--repeats", type=int, default=3, help="0 only makes the surveys")
    parser.add_argument("--folder", type=Path, help="keep the surveys here, or use those here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch, "year")
        if not folder.exists():
            folder.mkdir()
            import_night(options.program, Path(scratch, "t.h5"), options.hosts, options.domains)
            make_year(Path(scratch, "t.h5"), folder, options.nights)
        if not options.repeats:
            sys.exit()
        command = ["python", "-m", "bwsurvey.history", str(folder.resolve())]
        costs = [cost_of(command) for _ in range(options.repeats)]
    print(f"seconds and MB:{summary([costs], by_cpu=False)}")
    print(f"goals: {GOAL_SECONDS} s and {GOAL_MEGABYTES} MB or less")


if __name__ == "__main__":
    main()
