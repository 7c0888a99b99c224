"""Numbers and names as people read them."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

GB = 1e9
FINDINGS = ("corrupt", "missing", "slow", "odd")
VERDICTS = (*FINDINGS, "unjudged", "ok")
SENDS = "write+memory=remote"
NETWORK_ACCESSES = {SENDS: "sends", "read+memory=remote": "receives"}
# The columns of /hosts that an administrator can change, and that can change a host's speed.
SETTINGS = {
    "bios_version": "BIOS",
    "microcode": "microcode",
    "os_kernel": "OS kernel",
    "driver": "GPU driver",
    "governor": "governor",
    "huge_pages": "huge page mode",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float) -> str:
    """Three significant digits, or all of the whole part, and never an exponent."""
    if not math.isfinite(value):
        return "unknown"
    decimals = max(0, 2 - math.floor(math.log10(abs(float(f"{value:.3g}"))))) if value else 0
    return f"{value:,.{decimals}f}"


def access(label: str) -> str:
    """A network link's two accesses in plain words. Any other keeps its label."""
    return NETWORK_ACCESSES.get(label, label)


def gigabits(bytes_per_s: float, label: str) -> str:
    """' (200 Gb/s)' to follow a figure of the access `label`, if that is a network link's."""
    is_shown = label in NETWORK_ACCESSES and math.isfinite(bytes_per_s)
    return f" ({number(8 * bytes_per_s / GB).removesuffix('.0')} Gb/s)" if is_shown else ""


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} TiB"


def size_class(name: str) -> str:
    return size(int(name)) if name.isascii() and name.isdigit() and len(name) < 20 else name


def some(names: Sequence[str], most: int) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def printable(text: object) -> str:
    """Text from a file, with nothing that a terminal would obey."""
    return "".join(c if c.isprintable() else "?" for c in str(text))


def percent(share: float) -> str:
    return f"{abs(share):.1%}"


def known(value: Any, otherwise: str = "unknown") -> str:
    return otherwise if pd.isna(value) else str(value)


def hardware(model: Any, memory_kind: Any, domains_per_package: Any, threads: Any) -> str:
    """What makes devices peers, in words."""
    parts = [known(model, "unknown model")]
    if pd.notna(memory_kind) and memory_kind != "GPU":
        parts.append(memory_kind)
    if pd.notna(threads) and threads > 0:
        parts.append(counted(int(threads), "thread"))
    if pd.notna(domains_per_package) and domains_per_package > 1:
        parts.append(f"{int(domains_per_package)} domains a package")
    return ", ".join(parts)


def device(kind: Any, model: Any, *rest: Any) -> str:
    """As `hardware`. An imported network device's model may not say what it is."""
    if kind == "net":
        name = known(model, "network")
        return name if name.startswith("network") else f"network: {name}"
    return hardware(model, *rest)
