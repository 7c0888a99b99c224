"""The trial that scripts/gpu-check runs: its steps, their order and limits, and its summary."""

from __future__ import annotations

import os
import shutil
import signal
import sys
import tarfile
import textwrap
import time
import traceback
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn

import device_steps
import survey_steps
from nvml_step import nvml
from runner import Failed, Folders, NoGpu, Skipped, Step
from survey_steps import GPUS

ROOT = Path(__file__).resolve().parents[3]
USUAL_SECONDS = 570
SUMMARY_COLUMNS = 100
EXIT_FAILED, EXIT_UNUSABLE, EXIT_NO_GPU = 1, 2, 3

Action = Callable[[Step], str]  # gives what it saw, or raises Failed or Skipped
Steps = dict[str, tuple[int, Action]]  # with each one's limit in seconds


def all_steps(cmake_options: list[str]) -> Steps:
    """What is slow and tells least comes last, where it is lost if the time runs out."""

    def survey(*options: str) -> Action:
        return partial(survey_steps.survey_step, options=options)

    return {
        "build": (300, partial(device_steps.build, cmake_options=cmake_options)),
        "checks": (90, device_steps.checks),
        "benchmark": (90, device_steps.benchmark),
        "quick": (45, survey("--profile", "quick")),
        "standard-1": (60, survey(*GPUS)),
        "standard-2": (60, survey(*GPUS)),
        "baseline": (10, survey_steps.baseline),
        "large": (60, survey(*GPUS, "--profile", "quick", "--size", "75%")),
        "shared": (45, survey_steps.shared),
        "hidden": (20, survey_steps.hidden),
        "nvml": (45, nvml),
        "soak": (60, survey_steps.soak),
        "full": (120, survey(*GPUS, "--profile", "full")),
        "dram": (60, device_steps.dram),
        "memcheck": (120, device_steps.sanitize),
        "synccheck": (90, device_steps.sanitize),
        "initcheck": (90, device_steps.sanitize),
        "racecheck": (120, device_steps.sanitize),
    }


def refuse(message: str) -> NoReturn:
    print(f"scripts/gpu-check: {message}", file=sys.stderr)
    sys.exit(EXIT_UNUSABLE)


def choose_steps(steps: Steps) -> Steps:
    names = os.environ.get("BWS_GPU_STEPS", "").replace(",", " ").split()
    for name in names:
        if name not in steps:
            refuse(f"BWS_GPU_STEPS has '{name}', which is none of {', '.join(steps)}")
    return {name: step for name, step in steps.items() if not names or name in ("build", *names)}


def read_seconds() -> int:
    text = os.environ.get("BWS_GPU_SECONDS") or str(USUAL_SECONDS)
    if not text.isdecimal() or not 0 < float(text) <= 86400:
        refuse(f"BWS_GPU_SECONDS is '{text}', and not a number from 1 to 86400")
    return int(text)


def make_folders() -> Folders:
    def setting(name: str, otherwise: Path) -> Path:
        return Path(os.environ.get(name) or otherwise).resolve()

    build = setting("BWS_GPU_BUILD", ROOT / "build-gpu-check")
    results = setting("BWS_GPU_RESULTS", build) / time.strftime(f"trial-%F-%H%M%S-{os.getpid()}")
    try:
        results.mkdir(parents=True)
    except OSError as error:
        refuse(f"cannot use {results.parent}: {error.strerror}; set BWS_GPU_RESULTS")
    bundle = setting("BWS_BUNDLE", ROOT / "build-bundle")
    return Folders(ROOT / "bench/gpu", build, bundle, results)


def pack(results: Path) -> None:
    """Replaces the folder by an archive of it. The folder stays if that fails."""
    archive = results.with_name(f"{results.name}.tar.gz")
    try:
        with tarfile.open(archive, "w:gz") as tar:
            tar.add(results, results.name)
    except (OSError, tarfile.TarError) as error:
        archive.unlink(missing_ok=True)
        print(f"Logs and surveys: {results}, since they could not be packed: {error}")
        return
    shutil.rmtree(results)
    print(f"Logs and surveys: {archive}")


class Trial:
    def __init__(self, folders: Folders, seconds: int) -> None:
        self.folders = folders
        self.deadline = time.monotonic() + seconds
        self.stretch = max(seconds / USUAL_SECONDS, 1)
        self.results: Counter[str] = Counter()
        self.exit_code = 0
        self.obstacle = ""  # why no further step can run

    def say(self, text: str) -> None:
        """Line by line, so that a trial that is killed leaves its summary so far."""
        with (self.folders.results / "summary.txt").open("a", errors="replace") as summary:
            print(text, file=summary)
        print(text, flush=True)

    def perform(self, name: str, limit: int, action: Action) -> tuple[str, str]:
        left = self.deadline - time.monotonic()
        if self.obstacle:
            return "skipped", self.obstacle
        if left <= 0:
            self.exit_code = self.exit_code or EXIT_FAILED
            return "skipped", "the trial's time ran out"
        step = Step(name, self.folders, min(limit * self.stretch, left))
        try:
            return "passed", action(step)
        except Skipped as reason:
            return "skipped", str(reason).strip()
        except Exception as error:  # even a tool's unforeseen output must not cost the other steps
            step.log(str(error) if isinstance(error, Failed) else traceback.format_exc())
            self.note_failure(step, error)
            return "FAILED", str(error) if isinstance(error, Failed) else repr(error)

    def note_failure(self, step: Step, error: Exception) -> None:
        if step.name == "build":
            self.exit_code, self.obstacle = EXIT_UNUSABLE, "the build failed"
            log = step.log_path.read_text(errors="replace").splitlines()
            print(*log[-60:], sep="\n", file=sys.stderr)
        elif isinstance(error, NoGpu) and not self.exit_code:
            self.exit_code, self.obstacle = EXIT_NO_GPU, "no GPU can be used"
        else:
            self.exit_code = EXIT_FAILED

    def run(self, steps: Steps) -> int:
        for name, (limit, action) in steps.items():
            start = time.monotonic()
            result, text = self.perform(name, limit, action)
            self.results[result] += 1
            first, *rest = text.split("\n")
            head = f"{name:10} {result:7} {time.monotonic() - start:3.0f} s  "
            lines = textwrap.wrap(
                first, SUMMARY_COLUMNS - len(head), max_lines=2, placeholder="..."
            )
            self.say(head + ("\n" + " " * len(head)).join(lines))
            for line in rest:
                self.say(f"    {line}")
        counts = (f"{self.results[r]} {r.lower()}" for r in ("passed", "skipped", "FAILED"))
        self.say(", ".join(counts))
        if not (self.folders.bundle / "bin/bwsurvey").exists():
            self.say(
                f"THE WHOLE PROGRAM WAS NOT TRIED: {self.folders.bundle} holds no bundle.\n"
                "Make one with scripts/bundle where MPI, HDF5, hwloc and nvcc are installed,\n"
                "and copy it there or name it in BWS_BUNDLE."
            )
        return self.exit_code


def main() -> int:
    # Leaving by an exception ends the running step's processes, which no terminal's signal reaches.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    steps, seconds = choose_steps(all_steps(sys.argv[1:])), read_seconds()
    folders = make_folders()
    try:
        return Trial(folders, seconds).run(steps)
    finally:
        pack(folders.results)


if __name__ == "__main__":
    sys.exit(main())
