"""The steps that use the CUDA back end alone, which is built on the spot."""

from __future__ import annotations

import contextlib
import csv
import os
import re
import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path

from runner import Failed, NoGpu, Output, Skipped, Step

TALLY = re.compile(r"^\d+ passed, \d+ skipped, \d+ failed$", re.MULTILINE)
CLAIM = re.compile(r"^\S+ at (?P<address>\S+) claims (?P<bytes>\d+) bytes$", re.MULTILINE)

SANITIZER_REFUSAL = re.compile(
    r"=+ Error: (Device not supported|Failed to initialize|No attachable process).*"
)
SANITIZER_SUMMARY = re.compile(r"=+ (?:ERROR|RACECHECK) SUMMARY: ((\d+) .*)")
NCU_REFUSAL = re.compile(
    r"==ERROR== .*(ERR_NVGPU|Failed to initialize the profiler|not supported|driver resource"
    r"|failed to connect to the CUDA driver)"
)
DRAM_METRICS = ("dram__bytes_read.sum", "dram__bytes_write.sum")
# Less means that L2 served what we call memory. Some stores are still in L2 at the end, and ECC in
# GDDR memory adds traffic.
MIN_DRAM_SHARE, MAX_DRAM_SHARE = 0.95, 1.25


def build(step: Step, cmake_options: list[str]) -> str:
    folder = step.folders.build
    step.run("cmake", "-S", step.folders.source, "-B", folder, *cmake_options)
    step.run("cmake", "--build", folder, "-j", len(os.sched_getaffinity(0)))
    return " ".join([str(folder), *cmake_options])


def find_tool(step: Step, name: str) -> str:
    """On PATH, or beside the nvcc that CMake found."""
    cache = (step.folders.build / "CMakeCache.txt").read_text(errors="replace")
    compilers = re.findall(r"^(?:CMAKE_CUDA_COMPILER|BWS_NVCC):\w+=(/.*)", cache, re.MULTILINE)
    folders = [*os.get_exec_path(), *(str(Path(nvcc).parent) for nvcc in compilers)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if not found:
        raise Skipped(f"{name} is neither on PATH nor beside nvcc")
    return found


def raise_without_gpu(output: Output) -> None:
    if output.code == 3:
        raise NoGpu(output.complaint())


def read_tally(output: Output) -> str:
    tally = TALLY.search(output.stdout)
    if not tally:
        raise Failed(f"the checks did not finish: {output.complaint()}")
    if output.code:
        raise Failed(f"{tally[0]}: {output.complaint()}")
    return tally[0]


def checks(step: Step) -> str:
    output = step.attempt(step.folders.build / "device_checks", "5GiB")
    raise_without_gpu(output)
    tally = read_tally(output)
    return f"{tally}; {output.stdout.splitlines()[0].removeprefix('Checking ')}"


def skip_if_refused(output: Output, refusal: re.Pattern[str]) -> None:
    for line in output.lines():
        if refusal.match(line):
            raise Skipped(line.lstrip("="))


def sanitize(step: Step) -> str:
    """The step's name is the tool's. The back end tries calls that may fail, and checks each."""
    output = step.attempt(
        find_tool(step, "compute-sanitizer"),
        *("--tool", step.name, "--target-processes", "all", "--report-api-errors", "no"),
        *("--print-limit", 20, step.folders.build / "device_checks"),
    )
    skip_if_refused(output, SANITIZER_REFUSAL)
    summaries = [found for line in output.lines() if (found := SANITIZER_SUMMARY.match(line))]
    for summary in summaries:
        if int(summary[2]):
            raise Failed(summary[1])
    tally = read_tally(output)  # a clean summary proves nothing unless the checks ran
    if not summaries:
        raise Failed("compute-sanitizer gave no summary")
    return f"{summaries[-1][1]}; {tally}"


def read_dram_bytes(output: Output) -> int:
    """The sum over all launches, from ncu's CSV, which has a row for each launch and metric."""
    rows = csv.DictReader(line for line in output.lines() if line.startswith('"'))
    values = [(row.get("Metric Name"), row.get("Metric Value") or "") for row in rows]
    total = 0
    for metric in DRAM_METRICS:
        counts = [value.replace(",", "") for name, value in values if name == metric]
        if not counts:
            raise Failed(f"ncu gave no {metric}")
        if "n/a" in counts:
            raise Skipped(f"this GPU does not count {metric}")
        total += sum(round(float(count)) for count in counts)
    return total


def dram_share(step: Step, access: str) -> float:
    """Without --clock-control none, ncu would change the GPU's clocks."""
    output = step.attempt(
        find_tool(step, "ncu"),
        *("--csv", "--print-units", "base", "--clock-control", "none"),
        *("--target-processes", "all", "--metrics", ",".join(DRAM_METRICS)),
        *("--kernel-name", f"regex:^bws_kernel_{access.partition('+')[0]}_"),
        *(step.folders.build / "gpu_passes", "once", access),
    )
    skip_if_refused(output, NCU_REFUSAL)
    claim = CLAIM.search(output.stdout)
    if output.code or not claim:
        raise Failed(output.complaint())
    return read_dram_bytes(output) / int(claim["bytes"])


def dram(step: Step) -> str:
    accesses = ("read", "write", "copy", "triad", "copy+streaming")
    shares = {access: dram_share(step, access) for access in accesses}
    text = "moved of claimed: " + ", ".join(f"{a} {share:.0%}" for a, share in shares.items())
    if not all(MIN_DRAM_SHARE <= share <= MAX_DRAM_SHARE for share in shares.values()):
        raise Failed(text)
    return text


def benchmark(step: Step) -> str:
    output = step.attempt(step.folders.build / "gpu_benchmark")
    raise_without_gpu(output)
    if output.code:
        raise Failed(output.complaint())
    rows = re.findall(r"^(\S+|CUB reduction) +([\d.]+) +([\d.]+%|-)$", output.stdout, re.MULTILINE)
    if not rows:
        raise Failed("it measured nothing")

    def line(title: str, names: str, form: str) -> str:
        found = [form.format(*row) for row in rows if re.fullmatch(names, row[0])]
        return f"{title}: {', '.join(found) or 'none was measured'}"

    def remarks(title: str, pattern: str) -> str:
        found = [" ".join(parts) for parts in re.findall(pattern, output.stdout, re.MULTILINE)]
        return f"{title}: {', '.join(found) or 'none was measured'}"

    return "\n".join(
        textwrap.fill(text, 96, subsequent_indent="  ", break_on_hyphens=False)
        for text in [
            output.stdout.splitlines()[0],
            line("ours, GB/s and of peak", "read|write|copy|triad", "{} {} {}"),
            line("tuned", ".*tuned", "{} {} {}").replace("+tuned", ""),
            remarks("winners", r"^  (\w+)\+tuned is (.*)"),
            line("NVIDIA's", "cuda.*|CUB.*", "{} {} {}"),
            remarks("tuned over NVIDIA's", r"^  (\w+)\+tuned over .*: (\S+)"),
            line("scopes, of copy", ".*sync=.*", "{0} {2}").replace("copy+sync=", ""),
            line("L2 windows, of read", ".*l2=.*", "{0} {2}").replace("read+l2=", ""),
        ]
    )


@contextlib.contextmanager
def other_process(step: Step) -> Iterator[str]:
    """Keeps the first GPU busy for the block, and gives its PCI address."""
    with step.start(step.folders.build / "gpu_passes", "forever", "copy") as process:

        def check_alive() -> None:
            if (code := process.child.poll()) is not None:
                why = Output(code, *process.printed()).complaint()
                raise Failed(f"the other CUDA process ended: {why}")

        while not (claim := CLAIM.search(process.printed()[0])):
            check_alive()
            step.pause()
        yield claim["address"]
        check_alive()
