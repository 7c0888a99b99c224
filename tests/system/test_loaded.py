"""Latency under load: its plan, its rows, and how `show` and the report draw them."""

import os

import fake_gpus
import pytest
from fleets import import_rows, row
from harness import GIB, MIB, SIM, bws, bws_json, call, make_topology, measurements

import bwsurvey
from bwsurvey import plots
from bwsurvey.report.command import main as report_command

LOADED = "read+chase+loaded"


def planned(cores, *flags):
    caches = f"l3:1(size=32MiB) l2:{cores}(size=1MiB) l1d:1(size=32KiB) core:1 pu:1"
    topology = make_topology("machine.xml", f"pack:2 [numa(memory=64GB)] {caches}")
    return bws_json("plan", "--topology", topology, *flags)["devices"]


def loaded_probes(device):
    return [probe for probe in device["probes"] if "+loaded" in probe["access"]]


def test_full_loads_all_domains_at_once():
    first, second = map(loaded_probes, planned(4, "--profile", "full"))
    assert first == second
    assert [probe["access"].removeprefix(LOADED) for probe in first] == [
        *("=0.25", "=0.5", "=0.75", "=0.9", "")
    ]
    assert {(p["threads"], p["working_set_bytes"], p["level"]) for p in first} == {
        (4, 768 * MIB, "memory")
    }


def test_the_level_is_that_of_both_the_chase_and_the_load():
    device = planned(4, "--access", LOADED, "--size", "200MiB,300MiB")[0]
    assert [probe["level"] for probe in device["probes"]] == ["mixed", "memory"]


def test_a_domain_with_one_thread_is_skipped():
    device = planned(1, "--access", f"read,{LOADED}")[0]
    assert "the device has one" in device["skipped_probes"][0]["reason"]
    assert not loaded_probes(planned(1, "--profile", "full")[0])


def test_a_gpu_is_skipped():
    fake_gpus.survey(fake_gpus.machine(1), *fake_gpus.SMALL, "--access", f"read,{LOADED}")
    reasons = {m["access"]: m["reason"] for m in measurements("s.h5") if m["status"] != "ok"}
    assert reasons == {LOADED: "+loaded is for CPUs"}


def test_the_row_has_the_chases_latency_and_the_loads_bandwidth():
    accesses = f"read+chase,{LOADED}=0.5,{LOADED}"
    call(SIM, "run", "--access", accesses, "-o", "s.h5", env={"SIM_PACE": 0.001})
    rows = {m["access"]: m for m in measurements("s.h5")}
    figures = [
        rows[access][column]
        for access in accesses.split(",")
        for column in ("latency_ns", "bandwidth_bytes_per_s")
    ]
    assert figures == pytest.approx([100, 0.08e9, 200, 50e9, 300, 100e9])


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it takes two CPUs")
def test_a_real_load_is_valid_or_says_why_not():
    bws(
        "run",
        "--profile",
        "quick",
        "--access",
        f"read,{LOADED}=0.5",
        "--size",
        "8MiB",
        "-o",
        "s.h5",
    )
    read, loaded = (m for m in measurements("s.h5") if m["device"] == "numa0" and m["attempt"] == 1)
    if read["threads"] == 1:  # two threads of one core
        assert "the device has one" in loaded["reason"]
    else:
        assert (loaded["status"], loaded["threads"]) == ("ok", read["threads"])
        assert loaded["latency_ns"] > 0 and loaded["bandwidth_bytes_per_s"] > 0


@pytest.fixture
def curve():
    points = {"read+chase": (0.08, 100), f"{LOADED}=0.25": (20, 110), f"{LOADED}=0.5": (40, 150)}
    points |= {LOADED: (80, 300), f"{LOADED}+memory=numa1": (30, 500), "read": (90, "")}
    return import_rows(
        [
            {**row(host, rate, access=access), "working_set_bytes": GIB, "latency_ns": ns}
            for host in "abc"
            for access, (rate, ns) in points.items()
        ]
    )


def test_show_prints_the_curve_from_idle_to_saturated(curve):
    parts = bws("show", curve).stdout.split("\n\n")
    lines = next(part for part in parts if part.startswith("Latency under load")).splitlines()[2:]
    drawn = [line.split() for line in lines]
    assert [(next(w for w in ws if w == "idle" or "%" in w), *ws[-3:-1]) for ws in drawn] == [
        ("idle", "-", "100.0"),
        ("25%", "20.0", "110.0"),
        ("50%", "40.0", "150.0"),
        ("100%", "80.0", "300.0"),
        ("100%", "30.0", "500.0"),
    ]
    assert not any("+loaded" in part for part in parts if part.startswith("Patterns"))


@pytest.mark.plain_build
def test_the_report_plots_latency_against_bandwidth(curve, tmp_path):
    with bwsurvey.open(curve) as survey:
        local, remote = plots.loaded_latency(survey).axes[0].lines
    assert local.get_xydata().tolist() == [[0, 100], [20, 110], [40, 150], [80, 300]]
    assert remote.get_xydata().tolist() == [[30, 500]]
    report_command([str(curve), "-o", str(tmp_path / "r.html")])
    assert 'alt="Latency against bandwidth' in (tmp_path / "r.html").read_text()
