"""Imported surveys of made-up fleets, for the tests of check and pick."""

import csv
from pathlib import Path

from harness import GIB, bws, bws_json

COLUMNS = ["host", "device", "access", "working_set_bytes", "bandwidth_bytes_per_s"]


def import_rows(rows, path="fleet.h5"):
    source = Path(path).with_suffix(".csv")
    with source.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    bws("import", "--force", "-o", path, source)
    return path


def row(host, gb_per_s, device="numa0", access="copy", **more):
    """No figure makes it a measurement that failed."""
    values = [host, device, access, GIB, gb_per_s and gb_per_s * 1e9]
    status = "ok" if gb_per_s else "failed"
    return {**dict(zip(COLUMNS, values, strict=True)), "model": "cpu", "status": status, **more}


def fleet(count, path="fleet.h5", **gb_per_s):
    """Hosts cn1 to cnCOUNT at 100 GB/s, but for those named."""
    speeds = {f"cn{i + 1}": 100 for i in range(count)} | gb_per_s
    return import_rows([row(host, speed) for host, speed in speeds.items()], path)


def verdicts(path, *options, code=(0, 1, 3)):
    hosts = bws_json("check", path, *options, code=code)["hosts"]
    return {host["host"]: host["verdict"] for host in hosts}


def not_ok(path, *options, **checks):
    return {k: v for k, v in verdicts(path, *options, **checks).items() if v != "ok"}
