"""The links of GPUs: who takes turns, which figure decides, and what older surveys lack."""

import json
import shutil
from pathlib import Path

import h5py
import pytest
from fake_gpus import FAKE, LINK, SMALL, launch, machine, rates, survey
from harness import KIB, MIB, ROOT, bws, bws_json, call, measurements

TOGETHER, ALONE = "read+memory=host", "read+memory=host+alone"
THREE_HOSTS = [(host, None) for host in ("cn1", "cn2", "cn3")]

# Version 0.1.0 wrote it for cn1 and two healthy fake GPUs, with these flags.
RELEASED = ROOT / "tests/data/gpus-0.1.0.h5"
AS_RELEASED = ["--devices", "gpu", "--size", "L2,128KiB"]


def planned(env, *flags, devices="gpu"):
    done = call(FAKE, "plan", "--devices", devices, *flags, "--format", "json", env=env)
    return {device["name"]: device["probes"] for device in json.loads(done.stdout)["devices"]}


def turns(devices, access):
    return [p["turn"] for probes in devices.values() for p in probes if p["access"] == access]


def judged(*flags, code):
    return {host["host"]: host for host in bws_json("check", "s.h5", *flags, code=code)["hosts"]}


def findings(host):
    return {(f["cause"], f["device"], f["access"]) for f in host["findings"] if f["access"]}


@pytest.mark.parametrize("profile", ["standard", "acceptance"])
def test_host_links_are_loaded_all_at_once_and_in_turn(profile):
    devices = planned(machine(3), "--profile", profile)
    for kind in ("read", "write"):
        assert turns(devices, f"{kind}+memory=host") == [0, 0, 0]
        assert len(set(turns(devices, f"{kind}+memory=host+alone"))) == 3
    only = planned(machine(3), "--profile", profile, devices="gpu1")
    assert (turns(only, TOGETHER), turns(only, ALONE)) == ([0], [])


def test_a_contracts_share_of_memory_is_not_asked_of_the_links():
    probes = planned(machine(2), "--profile", "acceptance", "--size", "60%")["gpu0"]
    assert {p["size_class"] for p in probes if p["level"] == "link"} == {"default"}
    assert {p["working_set_bytes"] for p in probes if p["level"] != "link"} == {48 << 30}


@pytest.mark.parametrize("profile", ["standard", "acceptance"])
def test_the_ring_passes_mig_slices_by(profile):
    devices = planned(machine(4, "*:1:mig:2"), "--profile", profile)
    reads = [(name, p["access"]) for name, probes in devices.items() for p in probes]
    assert [(name, access[-4:]) for name, access in reads if "=gpu" in access] == [
        ("gpu0", "gpu2"),
        ("gpu2", "gpu3"),
        ("gpu3", "gpu0"),
    ]


def test_half_of_the_l2_is_what_it_holds():
    sizes = ["--access", "read", "--size", "L2,8KiB,12KiB,64KiB,default"]
    found = {p["working_set_bytes"]: p["level"] for p in planned(machine(1), *sizes)["gpu0"]}
    assert found == {
        4 * KIB: "L2",
        8 * KIB: "L2",
        12 * KIB: "mixed",
        64 * KIB: "memory",
        512 * MIB: "memory",
    }


def test_a_shared_uplink_hides_no_narrow_link():
    env = machine(2, "*:*:uplink,cn2:1:lanes:8")
    launch(env, THREE_HOSTS, *SMALL, "--access", f"{TOGETHER},{ALONE}")
    speeds = {key: round(rate / LINK, 3) for key, rate in rates().items()}
    assert {speed for (*_, access), speed in speeds.items() if access == TOGETHER} == {0.5}
    assert [speed for (*_, access), speed in speeds.items() if access == ALONE].count(1) == 5
    result = bws_json("check", "s.h5", code=1)
    assert [host["verdict"] for host in result["hosts"]] == ["ok", "slow", "ok"]
    assert ("pcie_link", "gpu1", ALONE) in findings(result["hosts"][1])
    assert {cohort["access"] for cohort in result["cohorts"] if cohort["decides"]} == {ALONE}


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_peer_is_measured_in_exclusive_process_mode(ranks):
    reads = [f"read+memory=gpu{gpu}" for gpu in range(3)]
    accesses = ",".join([reads[0], "read", *reads[1:], "write+memory=gpu0", "copy+memory=gpu0"])
    launch(machine(3, "*:*:exclusive"), [("cn1", None)] * ranks, *SMALL, "--access", accesses)
    rows = [m for m in measurements("s.h5") if not m["access"].endswith(m["device"])]
    assert [m["reason"] or m["status"] for m in rows] == ["ok"] * 13
    peers = [m["bandwidth_bytes_per_s"] for m in rows if "memory" in m["access"]]
    assert peers == pytest.approx([2 * LINK] * 10, rel=1e-5)


@pytest.mark.parametrize(
    ("quirk", "reason"),
    [
        ("cudaMalloc:999", "on the peer GPU, cannot set the GPU up"),
        ("cudaIpcGetMemHandle:999", "on the peer GPU, cannot share"),
        ("cudaIpcGetMemHandle:-2", "the peer GPU's worker was lost"),
    ],
)
def test_a_sick_peer_is_not_held_against_the_gpu_that_reads_it(quirk, reason):
    survey(machine(3, f"*:1:{quirk}"), *SMALL, "--access", "read+memory=gpu1,read+memory=gpu2")
    sick, sound = (m for m in measurements("s.h5") if m["device"] == "gpu0")
    assert (sick["status"], sound["status"]) == ("skipped", "ok")
    assert reason in sick["reason"]


def test_a_slow_nvlink_is_not_blamed_on_pcie():
    env = machine(2, "cn2:1:nvlinks:9,cn2:1:lanes:8")
    launch(env, THREE_HOSTS, *SMALL, "--access", "read+memory=gpu0")
    slow = [f for f in judged(code=1)["cn2"]["findings"] if f["bandwidth_bytes_per_s"]]
    assert slow and "pcie_link" not in {finding["cause"] for finding in slow}


@pytest.mark.parametrize(
    ("lacking", "verdicts"), [("*", ["ok", "ok", "ok"]), ("cn[12]", ["unjudged", "unjudged", "ok"])]
)
def test_a_skip_counts_unless_all_like_devices_share_it(lacking, verdicts):
    env = machine(2, f"{lacking}:*:no-peers")
    launch(env, THREE_HOSTS, *SMALL, "--access", "read,read+memory=gpu1")
    hosts = judged(code=(0, 3))
    assert [host["verdict"] for host in hosts.values()] == verdicts
    assert "no direct path" in json.dumps(hosts["cn1"])


def test_a_skip_counts_where_the_baseline_has_the_figure():
    flags = [*SMALL, "--access", "read,read+memory=gpu1"]
    survey(machine(2), *flags)
    Path("s.h5").rename("before.h5")
    survey(machine(2, "*:*:no-peers"), *flags)
    host = judged("--baseline", "before.h5", code=3)["cn1"]
    assert findings(host) == {("skipped", "gpu0", "read+memory=gpu1")}


def released_on_this_host():
    """A copy with this machine's cores and memory, which the fake GPUs sit beside."""
    with h5py.File(shutil.copyfile(RELEASED, "then.h5"), "r+") as then, h5py.File("s.h5") as now:
        for column in ("memory_bytes", "packages", "cores_total", "numa_domains"):
            then["hosts"][column][0] = now["hosts"][column][0]
    return "then.h5"


def test_a_released_baseline_still_judges_a_lone_host():
    survey(machine(2, "*:1:lanes:8"), *AS_RELEASED)
    then, now = (
        {(m["access"], m["size_class"]) for m in measurements(f)} for f in (RELEASED, "s.h5")
    )
    assert then < now
    baseline = released_on_this_host()
    host = judged("--baseline", baseline, code=1)["cn1"]
    assert findings(host) == {
        ("pcie_link", "gpu1", f"{kind}+memory=host") for kind in ("read", "write")
    }

    survey(machine(2), *AS_RELEASED)
    assert judged("--baseline", baseline, code=0)["cn1"]["verdict"] == "ok"
    assert "nothing to be compared with" in bws("check", "s.h5", "--baseline", baseline).stdout
