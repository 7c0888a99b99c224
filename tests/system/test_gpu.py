"""Finding GPUs and measuring them, on the fake machine."""

import json
import os
from pathlib import Path

import pytest
from fake_gpus import (
    FAKE,
    LINK,
    MEMORY,
    PEAK,
    READ,
    SMALL,
    address,
    gpus,
    launch,
    machine,
    rates,
    statuses,
    survey,
    uuid,
)
from harness import BWSURVEY, KIB, ROOT, bws, bws_json, call, measurements, messages


@pytest.mark.hardware
@pytest.mark.no_gpu
def test_a_host_with_no_gpu_is_surveyed_with_no_warning():
    done = bws("run", "--access", "read", "--size", "1MiB", "-o", "s.h5")
    assert "warning" not in done.stderr and "CUDA" not in done.stderr
    assert {m["status"] for m in measurements("s.h5")} == {"ok"}


@pytest.mark.hardware
@pytest.mark.no_gpu
def test_asking_for_gpus_where_there_are_none_says_why():
    done = bws("run", "--devices", "gpu", "-o", "s.h5", code=3)
    assert "GPU" in messages(done.stderr)[-1]
    assert not os.path.exists("s.h5")


def test_the_program_needs_no_cuda_library_to_start():
    headers = call("objdump", "-p", BWSURVEY).stdout
    assert "NEEDED" in headers
    assert not [line for line in headers.splitlines() if "libcuda" in line or "libnvidia" in line]


def test_two_hosts_give_every_gpu_once_and_blame_the_right_one():
    """One host's rank sees all of its GPUs. On the other, each of four ranks sees one as its 0."""
    ranks = [("cn1", None), *(("cn2", ordinal) for ordinal in (2, 0, 3, 1))]
    env = machine(4, "cn2:1:slow:0.5,cn1:2:lanes:8")
    screen = launch(env, ranks, *SMALL, "--access", "copy,read+memory=host").stdout
    assert "Copy counts both" in screen and "each byte once" in screen
    every = [(host, gpu) for host in ("cn1", "cn2") for gpu in range(4)]
    assert [(g["uuid"], g["name"], g["pci_address"], g["status"]) for g in gpus()] == [
        (uuid(gpu, host), f"gpu{gpu}", address(gpu), "ok") for host, gpu in every
    ]
    assert [g["rank"] for g in gpus()] == [0, 0, 0, 0, 3, 1, 4, 2]
    assert {(g["model"], g["peak_bytes_per_s"], g["nearest_numa"]) for g in gpus()} == {
        ("Fake GPU", PEAK, "numa0")
    }
    expected = {
        (host, f"gpu{gpu}", access): rate
        for host, gpu in every
        for access, rate in (("copy", MEMORY), ("read+memory=host", LINK))
    }
    expected["cn2", "gpu1", "copy"] /= 2
    expected["cn1", "gpu2", "read+memory=host"] /= 2
    assert rates() == pytest.approx(expected, rel=1e-5)
    for row in measurements("s.h5"):
        assert row["start_skew_ns"] >= 0 and row["bytes"] % (128 * KIB) == 0
        assert row["level"] == ("memory" if row["access"] == "copy" else "link")
        assert row["pcie_width"] == (8 if (row["host"], row["device"]) == ("cn1", "gpu2") else 16)


def test_the_standard_profile_tunes_read_and_copy_and_they_never_decide():
    launch(machine(1), [(host, None) for host in ("cn1", "cn2", "cn3")], *SMALL)
    tuned = [m for m in measurements("s.h5") if "tuned" in m["access"] and m["host"] == "cn1"]
    assert [(m["access"], m["kernel_id"], m["threads"]) for m in tuned] == [
        ("copy+tuned", "cuda-sm-256x1-r1", None),
        ("read+tuned", "cuda-sm-256x2-r1", None),
    ]
    assert [m["bandwidth_bytes_per_s"] for m in tuned] == pytest.approx([MEMORY] * 2, rel=1e-5)
    cohorts = bws_json("check", "s.h5", code=0)["cohorts"]
    assert {c["decides"] for c in cohorts if "tuned" in c["access"]} == {False}


def test_a_shuffled_list_keeps_the_names_and_accuses_no_hidden_gpu():
    survey(machine(4, "*:1:slow:0.5"), *READ, visible="2,0")
    assert statuses() == {"gpu0": "skipped", "gpu1": "ok", "gpu2": "skipped", "gpu3": "ok"}
    assert rates() == pytest.approx(
        {("cn1", "gpu1", "read"): MEMORY / 2, ("cn1", "gpu3", "read"): MEMORY}, rel=1e-5
    )


def test_mig_slices_are_measured_beside_whole_gpus_and_never_against_them():
    survey(machine(5, "*:0:mig:3,*:4:mig:0"), *READ)
    assert {g["name"]: (g["uuid"], g["memory_kind"]) for g in gpus() if g["status"] == "ok"} == {
        **{f"gpu0.{7 + i}": (uuid(0, mig_slice=i), "MIG 1g.10gb") for i in range(3)},
        **{f"gpu{gpu}": (uuid(gpu), "GPU") for gpu in (1, 2, 3)},
    }
    assert statuses()["gpu4"] == "skipped"
    for row in measurements("s.h5"):
        is_slice = "." in row["device"]
        assert row["bandwidth_bytes_per_s"] == pytest.approx(MEMORY / (8 if is_slice else 1), 1e-5)
        assert row["efficiency"] == (None if is_slice else pytest.approx(MEMORY / PEAK, 1e-5))
    verdict = bws_json("check", "s.h5", code=(0, 3))
    assert verdict["hosts"][0]["verdict"] in ("ok", "unjudged")
    assert sorted(cohort["devices"] for cohort in verdict["cohorts"]) == [3, 3]


@pytest.mark.parametrize(
    ("quirks", "visible", "usable"),
    [
        ("", f"{uuid(0, mig_slice=2)},{uuid(0, mig_slice=0)}", ["gpu0.7", "gpu0.9"]),
        ("", "1", ["gpu0.7", "gpu0.8", "gpu0.9"]),
        ("", "0,-1,1", ["gpu1"]),
        (",*:*:no-nvml", "1", []),
    ],
)
def test_only_the_slices_that_the_job_was_given_are_used(quirks, visible, usable):
    env = {**machine(2, "*:0:mig:3" + quirks), "CUDA_VISIBLE_DEVICES": visible}
    plan = call(
        FAKE, "plan", *READ, "--format", "json", env={**env, "BWSURVEY_HOST": "cn1"}, code=None
    )
    assert [device["name"] for device in json.loads(plan.stdout)["devices"]] == usable


@pytest.mark.parametrize(
    ("quirks", "files", "visible", "status", "reason"),
    [
        ("*:*:driver:0", {}, None, "skipped", "no NVIDIA driver"),
        ("*:*:driver:12020", {}, None, "skipped", "too old: it supports CUDA 12.2"),
        ("*:*:driver:11080", {}, None, "skipped", "update the driver"),
        ("*:*:driver:12020", {}, "1,0", "skipped", "rebuild it with the driver's version"),
        ("*:*:cudaGetDeviceCount:36", {}, None, "skipped", "CUDA error 36"),
        ("*:*:driver:12020", {}, "", "skipped", "CUDA_VISIBLE_DEVICES"),
        ("*:*:driver:12020", {"denied": [0]}, "0", "skipped", "may not open"),
        ("*:*:cudaGetDeviceCount:802", {}, None, "failed", "CUDA error 802"),
        ("*:*:cudaGetDeviceCount:2", {}, None, "skipped", "out of memory"),
        ("*:0:absent", {}, None, "failed", "CUDA does not list it"),
        ("*:0:absent", {}, f"{uuid(1)},{uuid(0)[:38]}", "failed", "CUDA does not list it"),
        ("*:0:absent", {}, "0", "skipped", "CUDA_VISIBLE_DEVICES"),
        ("*:0:absent", {"denied": [0]}, None, "skipped", "may not open"),
        ("*:0:absent", {"unbound": [0]}, None, "skipped", "kernel driver"),
        ("*:0:prohibited", {}, None, "skipped", "prohibited"),
        ("*:0:cudaGetDeviceProperties:999", {}, None, "failed", "CUDA error 999"),
        ("*:*:cudaGetDeviceCount:-2", {}, None, "failed", "driver was starting"),
        ("*:*:cudaGetDeviceCount:-2", {}, "0", "skipped", "driver was starting"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_accused_only_if_it_is_the_jobs(
    quirks, files, visible, status, reason
):
    quickly = ["--access", "read", "--size", "16KiB..16KiB"]
    survey(machine(2, quirks, **files), *quickly, visible=visible)
    assert gpus()[0]["status"] == status
    assert reason in gpus()[0]["reason"]
    assert "numa0" in {m["device"] for m in measurements("s.h5") if m["status"] == "ok"}


def test_asking_for_gpus_with_an_old_driver_says_so():
    done = survey(machine(2, "*:*:driver:11080"), *READ, code=3)
    assert "too old" in messages(done.stderr)[-1]


def test_one_sick_gpu_costs_only_its_own_figures():
    quirks = "*:1:flip,*:2:cudaLaunchKernel:-2,*:3:cudaSetDevice:46,*:4:sm:70,*:5:cudaSetDevice:999"
    survey(machine(6, quirks), *READ)
    found = [m["status"] for m in measurements("s.h5") if m["attempt"] == 1]
    assert found == ["ok", "corrupt", "failed", "skipped", "skipped", "failed"]


@pytest.mark.plain_build
def test_a_hung_gpu_times_out_and_its_neighbour_is_measured(high_priority):
    survey(machine(2, "*:1:cudaEventElapsedTime:-1"), *READ, "--deadline", "16s")
    assert [m["status"] for m in measurements("s.h5") if m["attempt"] == 1] == ["ok", "timeout"]


def test_a_worker_starts_cuda_only_on_the_gpus_that_it_uses():
    survey(machine(3), *SMALL, "--access", "read+memory=gpu2")
    shown = {}
    for mark in sorted(Path("root").glob("shown-*")):
        shown.setdefault(mark.suffix, []).append(int(mark.stem[-1]))
    assert sorted(shown.values()) == [[0, 1, 2], [0, 2], [1, 2], [2]]  # discovery comes first


@pytest.mark.parametrize(
    ("release", "codes", "expected"),
    [
        (12, "50 60 70 72 75 80 86 90", "70-real;75-real;80-real;90"),
        (13, "75 80 89 90 100 103 120 121", "75-real;80-real;90-real;100-real;120-real;121"),
    ],
)
def test_the_build_has_code_for_every_gpu_from_volta_on(release, codes, expected):
    nvcc = Path("nvcc").resolve()
    nvcc.write_text(
        f"#!/bin/sh\ncase $1 in --version) echo release {release}.0;;\n"
        f"--list-gpu-code) printf 'sm_%s\\n' {codes};; *) exit 1;; esac\n"
    )
    nvcc.chmod(0o755)
    Path("choose.cmake").write_text(
        f"unset(ENV{{CUDAARCHS}})\ninclude({ROOT}/cmake/FindCudaCompiler.cmake)\n"
        'message(STATUS "${CMAKE_CUDA_ARCHITECTURES}")\n'
    )
    done = call("cmake", f"-DCMAKE_CUDA_COMPILER={nvcc}", "-P", "choose.cmake")
    assert done.stdout == f"-- {expected}\n"


@pytest.mark.plain_build
def test_the_full_profile_has_links_peers_scopes_windows_and_patterns():
    survey(machine(2, "*:1:sm:80"), *SMALL, "--profile", "full")
    rows = {(m["device"], m["access"]): m for m in measurements("s.h5")}
    assert [key for key, m in rows.items() if m["status"] != "ok"] == [
        ("gpu1", "copy+sync=proxy-shared")
    ]
    for access in (
        "write+memory=host",
        "read+memory=host+alone",
        "read+memory=gpu1",
        "copy+sync=proxy-shared",
    ):
        assert rows["gpu0", access]["bandwidth_bytes_per_s"] > 0
    window = rows["gpu0", "read+l2=0.4"]
    assert (window["l2_window_bytes"], window["l2_set_aside_bytes"]) == (128 * KIB, 12 * KIB)
    assert window["l2_hit_ratio"] == pytest.approx(0.4)
    assert rows["gpu0", "read+chase"]["latency_ns"] == pytest.approx(8e9 / MEMORY, 1e-5)
