"""The step that holds a survey's NVML readings to nvidia-smi's, both under the same load."""

from __future__ import annotations

import re

from device_steps import find_tool, other_process
from runner import Failed, Skipped, Step
from survey_steps import GPUS, Row, program, read_table, survey

Fields = dict[str, str]  # "" where nvidia-smi failed to read the value

LINK = "PCI/GPU Link Info/"
# Our column, and the path of nvidia-smi's field as a pattern, since drivers rename them.
NUMBERS = {
    "pcie_generation": LINK + "PCIe Generation/Current",
    "pcie_max_generation": LINK + "PCIe Generation/Max",
    "pcie_width": LINK + "Link Width/Current",
    "pcie_max_width": LINK + "Link Width/Max",
    "ecc_corrected": "ECC Errors/Volatile/([SD]RAM Correctable|Single Bit/Total)",
    "ecc_uncorrected": "ECC Errors/Volatile/([SD]RAM Uncorrectable.*|Double Bit/Total)",
    "row_remap_pending": "Remapped Rows/Pending",
    "row_remap_failed": "Remapped Rows/Remapping Failure Occurred",
    "clock_mhz": "Clocks/SM",
    "memory_clock_mhz": "Clocks/Memory",
    "power_limit_watts": "(GPU )?Power Readings/(Current|Enforced) Power Limit",
}
# The two are read a moment apart, and a clock moves with the power drawn.
TOLERANCES = {"clock_mhz": 0.25, "memory_clock_mhz": 0.02, "power_limit_watts": 0.02}
# The throttle reasons that mean a fault, by their bits in nvml.h. The others come and go.
FAULT_BITS = {
    "HW Slowdown": 0x8,
    "SW Thermal Slowdown": 0x20,
    "HW Thermal Slowdown": 0x40,
    "HW Power Brake Slowdown": 0x80,
}
FLAGS = {"Yes": 1, "No": 0, "Active": 1, "Not Active": 0}
# Driver 610 prints, for example, "610.57.04 [Deprecated; will be removed in CUDA 14.0. ...]".
REMARK = re.compile(r"\s+\[.*\]$")
# What nvidia-smi prints in place of a value, with or without brackets: where the GPU has no such
# reading, and where it has one that could not be read.
ABSENT = re.compile(r"\[?(N/A|Not Supported|.*deprecated.*)\]?", re.IGNORECASE)
UNREAD = re.compile(
    r"\[.*\]|Unknown( Error)?|ERR!|Insufficient .*|.*Not (Found|Available)"
    r"|GPU (is lost|requires .*)",
    re.IGNORECASE,
)


def read_fields(text: str) -> Fields:
    """nvidia-smi -q nests by four spaces. Each value gets a path, such as GPU .../Clocks/SM."""
    fields: Fields = {}
    headings: list[str] = []
    for line in filter(str.strip, text.splitlines()):
        name, *value = (
            REMARK.sub("", part) for part in re.split(r"\s*: +", line.strip(), maxsplit=1)
        )
        headings[(len(line) - len(line.lstrip())) // 4 :] = [name]
        if value and not ABSENT.fullmatch(value[0]):
            fields["/".join(headings)] = "" if UNREAD.fullmatch(value[0]) else value[0]
    return fields


def fields_of_gpu(fields: Fields, address: str) -> Fields:
    """nvidia-smi gives the PCI domain eight digits."""
    domain, _, rest = address.partition(":")
    heading = f"GPU {domain:0>8}:{rest.upper()}/"
    own = {path[len(heading) :]: v for path, v in fields.items() if path.startswith(heading)}
    if not own:
        raise Failed(f"nvidia-smi lists no GPU at {address}")
    return own


def read_number(fields: Fields, pattern: str) -> float | None:
    """The sum of the fields that match; None where none does, or any is not a number or a flag."""
    numbers: list[float] = []
    for value in (value for path, value in fields.items() if re.fullmatch(pattern, path)):
        if value in FLAGS:
            numbers.append(FLAGS[value])
        elif found := re.match(r"\d+(\.\d+)?", value):
            numbers.append(float(found[0]))
        else:
            return None
    return sum(numbers) if numbers else None


def their_readings(fields: Fields, address: str, links: str) -> Row:
    gpu = fields_of_gpu(fields, address)
    readings: Row = {
        "driver": fields.get("KMD Version") or fields.get("Driver Version") or None,
        "model": gpu.get("Product Name") or None,
        "uuid": gpu.get("GPU UUID") or None,
        **{column: read_number(gpu, pattern) for column, pattern in NUMBERS.items()},
        "nvlinks_active": len(re.findall(r"Link \d+: [\d.]+ GB/s", links)) or None,
    }
    if readings["nvlinks_active"] is None and "Link 0: <inactive>" in links:
        readings["nvlinks_active"] = 0
    if gpu.get("MIG Mode/Current") == "Enabled":  # a slice has its own
        readings.update(model=None, uuid=None)
    if gpu.get("GPU C2C Mode") == "Enabled":  # as on GH200, where no data cross the PCIe link
        readings.update({name: None for name in NUMBERS if name.startswith("pcie_")})
    for name in FAULT_BITS:
        readings[name] = read_number(gpu, f"Clocks (Event|Throttle) Reasons/(.*/)?{name}")
    return readings


def our_readings(step: Step, address: str) -> Row:
    rows = survey(step, *GPUS, "--profile", "quick", "--access", "read")
    gpus = {gpu["name"]: gpu for gpu in read_table(step, "devices")}
    for row in rows:
        gpu = gpus[row["device"]]
        if gpu["pci_address"] == address and row["status"] == "ok":
            readings = {**read_table(step, "hosts")[0], **row, **gpu}
            if (reasons := row["throttle_reasons"]) is not None:
                readings.update({name: int(bool(reasons & b)) for name, b in FAULT_BITS.items()})
            return readings
    raise Failed(f"the survey did not measure the GPU at {address}")


def agree(name: str, ours: object, theirs: object) -> bool:
    if isinstance(ours, int) and isinstance(theirs, float):
        return abs(ours - theirs) <= TOLERANCES.get(name, 0) * theirs
    return ours == theirs


def shown(value: object) -> str:
    return "unknown" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def nvml(step: Step) -> str:
    program(step)
    smi = find_tool(step, "nvidia-smi")
    with other_process(step) as address:
        ours = our_readings(step, address)
        fields = read_fields(step.run(smi, "-q").stdout)
        links = step.attempt(smi, "nvlink", "-s", "-i", address).stdout  # -q has no NVLinks
    theirs = their_readings(fields, address, links)
    step.log(f"{'reading':24} {'bwsurvey':41} nvidia-smi")
    for name, value in theirs.items():
        step.log(f"{name:24} {shown(ours.get(name)):41} {shown(value)}")
    given = {name: value for name, value in theirs.items() if value is not None}
    differences = [
        f"{name} is {shown(ours.get(name))}, not {shown(value)}"
        for name, value in given.items()
        if not agree(name, ours.get(name), value)
    ]
    if differences:
        raise Failed("; ".join(differences))
    if not given.keys() - {"driver", "model", "uuid"}:
        raise Skipped("nvidia-smi gave no reading of the GPU's state")
    return f"{len(given)} readings agree; {len(theirs) - len(given)} could not be compared"
