"""The files that waits.py reads. Each is made when it is first needed, and then kept."""

import random
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from pairs import BUILT, output_of

NIGHTS = 3
TRACE_LINES_PER_HOST = 100
BASE = 0x7F00_0000_0000
COLUMNS = "host,device,access,working_set_bytes,bandwidth_bytes_per_s"
RULES = """name,per,devices,access,statistic,at_least,at_most
node copy,host,numa*,copy,median,85 GB/s,
GPU read,device,gpu*,read,median,75% of peak,
each link,device,net*,write+memory=remote,median,22.5 GB/s,
no fade,host,numa*,copy+soak,worst,75 GB/s,
"""
STREAM = """STREAM version $Revision: 5.10 $
This system uses 8 bytes per array element.
Array size = 80000000 (elements), Offset = 0 (elements)
Function    Best Rate MB/s  Avg time     Min time     Max time
Copy:          128000.0     0.010100     0.010000     0.010200
Scale:         128000.0     0.010100     0.010000     0.010200
Add:           192000.0     0.010100     0.010000     0.010200
Triad:         192000.0     0.010100     0.010000     0.010200
Solution Validates: avg error less than 1.000000e-13 on all three arrays"""


@dataclass(frozen=True)
class Inputs:
    """As a mapping for `str.format_map`, it gives the path of the input with that name."""

    folder: Path
    hosts: int

    def __getitem__(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            partial = path.with_name(f"{name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.unlink(missing_ok=True)
            MAKERS[name](self, partial)
            partial.rename(path)
        return path


Maker = Callable[[Inputs, Path], object]


def bwsurvey(*words: object) -> str:
    return output_of([BUILT.parent / "bwsurvey", *words])


def journals(inputs: Inputs, folder: Path) -> None:
    folder.mkdir()
    output_of([BUILT / "bench-fleet", inputs.hosts, NIGHTS, folder])


def nights(inputs: Inputs, folder: Path) -> None:
    folder.mkdir()
    for night in range(1, NIGHTS + 1):
        output_of([BUILT / "bench-fleet", inputs.hosts, night, folder / f"{night}.h5"])


def link_to_night(night: int) -> Maker:
    return lambda inputs, path: path.symlink_to(inputs["nights"] / f"{night}.h5")


def lines(of_hosts: Callable[[int], Iterable[str]]) -> Maker:
    def write(inputs: Inputs, path: Path) -> None:
        random.seed(1)
        path.write_text("".join(f"{line}\n" for line in of_hosts(inputs.hosts)))

    return write


def trace(line: Callable[[int], str]) -> Maker:
    return lines(lambda hosts: map(line, range(TRACE_LINES_PER_HOST * hosts)))


def imported(source: str) -> Maker:
    return lambda inputs, path: bwsurvey("import", "-o", path, inputs[source])


def fleet_rows(hosts: int) -> Iterable[str]:
    yield f"{COLUMNS},model"
    probes = [f"{access},{1 << n}" for access in ("copy", "read", "write") for n in (15, 20, 30)]
    for host in range(hosts):
        for kind, number in ((kind, n) for kind in ("numa", "gpu") for n in range(4)):
            for probe in probes:
                rate = random.gauss(1, 0.01) * (1e11 if host % 100 else 9e10)
                yield f"cn{host},{kind}{number},{probe},{rate:.0f},{kind}"


def pair_rows(hosts: int) -> Iterable[str]:
    yield "host,peer_host,bandwidth_bytes_per_s,round"
    for step in range(1, 9):
        for host in range(hosts):
            yield f"cn{host},cn{(host + step) % hosts},{random.gauss(12e9, 1e8):.0f},{step}"


def sweep_rows(sizes: int) -> Iterable[str]:
    yield COLUMNS
    for size in range(1, sizes + 1):
        for access in ("copy", "read", "triad", "write"):
            yield f"cn0,numa0,{access},{4096 * size},{1e14 / (1000 + size):.0f}"


def device_name_rows(hosts: int) -> Iterable[str]:
    yield COLUMNS
    for host in range(min(hosts, 4000)):
        yield f"cn{host},gpu{host},copy,1GiB,{1e12 + host}"


MAKERS: dict[str, Maker] = {
    "journals": journals,
    "nights": nights,
    "survey": link_to_night(NIGHTS),
    "baseline": link_to_night(NIGHTS - 1),
    "rules": lambda _, path: path.write_text(RULES),
    "fleet_csv": lines(fleet_rows),
    "pairs_csv": lines(pair_rows),
    "sweep_csv": lines(sweep_rows),
    "device_names_csv": lines(device_name_rows),
    "imported": imported("fleet_csv"),
    "sweep": imported("sweep_csv"),
    "device_names": imported("device_names_csv"),
    "stream_log": lines(
        lambda hosts: (f"cn{n}: {line}" for n in range(hosts) for line in STREAM.splitlines())
    ),
    "triad_trace": trace(lambda i: f"{BASE + (i % 3 << 32) + i // 3 * 8:#x} {'RRW'[i % 3]} 8"),
    "random_trace": trace(lambda _: f"{BASE + random.getrandbits(32) * 8:#x} R 8"),
}
