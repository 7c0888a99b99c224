"""bwsurvey's side of a comparison."""

import argparse
import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pairs import output_of

Row = dict[str, Any]
DEVICE = ["--devices", "numa0"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bwsurvey", type=Path, default=Path(__file__).parents[1] / "build/bwsurvey"
    )


def planned_device(program: Path, access: str, size: str) -> Row:
    flags = [*DEVICE, "--access", access, "--size", size, "--format", "json"]
    return dict(json.loads(output_of([program, "plan", *flags]))["devices"][0])


def rows_of(program: Path, survey: Path) -> list[Row]:
    text = output_of([program, "export", survey, "--format", "json"])
    return list(json.loads(text)["measurements"])


@dataclass
class Probe:
    program: Path
    access: str
    working_set_bytes: int
    kernel: str | None = None
    timed: list[Row] = field(default_factory=list)

    @property
    def flags(self) -> list[object]:
        forced = ["--kernel", self.kernel] if self.kernel else []
        return [*DEVICE, "--access", self.access, "--size", self.working_set_bytes, *forced]

    def measure(self) -> Row:
        with tempfile.TemporaryDirectory() as folder:
            survey = Path(folder) / "survey.h5"
            output_of([self.program, "run", *self.flags, "-o", survey])
            row = rows_of(self.program, survey)[0]
        if row["status"] != "ok":
            raise SystemExit(f"{self.access} is {row['status']}: {row['reason']}")
        return row

    def mean(self) -> float:
        """In GB/s. The row is kept for its other figures."""
        self.timed.append(self.measure())
        return float(self.timed[-1]["bytes"] / self.timed[-1]["duration_ns"])

    def figures(self, column: str) -> list[float]:
        return [row[column] / 1e9 for row in self.timed]
