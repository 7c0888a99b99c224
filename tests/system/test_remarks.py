"""Peaks and remarks on the screens, in JSON, in the file and in the report."""

from pathlib import Path

import pytest
import sysfs_trees as trees
from harness import SIM, bws, bws_json, call, hosts, make_topology, mpirun_hosts

from bwsurvey.report import verdict
from bwsurvey.report.checked import CheckedSurvey
from bwsurvey.survey import Survey

OPTIONS = ("run", "--access", "read", "-o", "s.h5")


def udev_dimms(root, filled):
    """One socket of eight channels, with 16 GiB of DDR5-4800 in the first few."""
    module = {"SIZE": 16 << 30, "TYPE": "DDR5", "DATA_WIDTH": 64, "CONFIGURED_SPEED_MTS": 4800}
    lines = []
    for n, letter in enumerate("ABCDEFGH"):
        slot = {"LOCATOR": "DIMM 0", "BANK_LOCATOR": f"P0 CHANNEL {letter}"}
        slot |= module if n < filled else {"PRESENT": 0}
        lines += [f"E:MEMORY_DEVICE_{n}_{key}={value}" for key, value in slot.items()]
    trees.put(root, "run/udev/data", **{"+dmi:id": "\n".join(lines)})


def words(done):
    return " ".join(done.stdout.split())


def lone_host():
    topology = make_topology("host.xml", "pack:1 [numa(memory=63GiB)] l3:1(size=32MB) core:2 pu:1")
    env = {"SIM_TOPOLOGY": topology, "SIM_SYSFS": "root", "SIM_PACE": 0.002, "BWSURVEY_HOST": "ws"}
    return words(call(SIM, *OPTIONS, env=env))


def test_a_lone_host_is_held_to_its_dimms():
    udev_dimms("root", 4)
    screen = lone_host()
    assert "share of peak" in screen and " 65% of 153.6 ws numa0" in screen
    assert "remark ws: only 4 of 8 memory channels hold a DIMM" in screen
    assert "At best, numa0 gets 65% of its memory's peak of 153.6 GB/s, in read." in screen
    assert words(bws("show", "s.h5")).count(" 65% of 153.6") == 2  # of the probe and the device
    assert bws_json("show", "s.h5")["probes"][0]["share_of_peak"] == pytest.approx(0.651, 0.02)
    assert (hosts("s.h5")["ws"]["filled_channels"], hosts("s.h5")["ws"]["empty_channels"]) == (4, 4)
    assert len(bws_json("export", "s.h5", "--table", "dimms")["dimms"]) == 8


@pytest.mark.parametrize(
    ("filled", "why"),
    [(0, "neither the firmware nor udev lists"), (8, "does not tell for certain")],
)
def test_a_lone_host_with_no_peak_is_told_what_it_takes(filled, why):
    if filled:
        udev_dimms("root", filled)
    screen = lone_host()
    assert why in screen and "Give it as --peak" in screen and "of peak" not in screen


def test_a_fleet_at_a_quarter_of_its_peak_is_ok_with_a_remark():
    names = ["cn1", "cn2", "cn3"]
    run = call(*mpirun_hosts(names, *OPTIONS, "--peak", "400GB/s"), env={"SIM_PACE": 0.002})
    line = "remark cn[1-3]: numa0 gets at most 25% of its peak"
    assert line in words(run) and line in words(bws("check", "s.h5"))
    result = bws_json("check", "s.h5")
    assert {host["verdict"] for host in result["hosts"]} == {"ok"}
    [remark] = result["remarks"]
    assert (remark["hosts"], remark["cause"]) == (names, "below_peak")

    Path("check.json").write_text(bws("check", "s.h5", "--format", "json").stdout)
    for survey in Survey("s.h5"), CheckedSurvey(Path("s.h5"), Path("check.json")):
        with survey:
            page = str(verdict.section(survey, None))
        assert "cn[1-3] (3 hosts)" in page and remark["detail"] in page
