"""Findings that cost no bandwidth, the notes on settings, and the link between sockets."""

import os
import subprocess
import time

import pytest
import sysfs_trees as trees
from fleets import import_rows, row
from harness import bws, bws_json, launched_environment, mpirun_hosts

HEALTHY = {
    "ecc_corrected": 0,
    "ecc_uncorrected": 0,
    "ecc_corrected_growth": 0,
    "throttle_reasons": 0,
    "pcie_width": 16,
    "pcie_generation": 5,
    "nvlinks_active": 18,
    "row_remap_failed": 0,
    "row_remap_pending": 0,
    "clock_mhz": 1980,
    "memory_clock_mhz": 2619,
    "power_limit_watts": 700,
    "pcie_replay_growth": 0,
    "nvlink_error_growth": 0,
}
HOSTS = ["cn1", "cn2", "cn3", "cn4"]


def gpu_fleet(differs, count=6, path="fleet.h5", healthy=HEALTHY):
    """`differs` gives what is not as in `healthy`, for a host's number, a GPU and an access."""
    rows = [
        row(f"g{n}", 100, gpu, access, **{**healthy, **(differs(n, gpu, access) or {})})
        for n in range(1, count + 1)
        for gpu in ("gpu0", "gpu1")
        for access in ("read", "read+memory=host")
    ]
    return import_rows(rows, path)


def checked(path, *options):
    hosts = bws_json("check", path, *options, code=(0, 1, 3))["hosts"]
    return {host["host"]: host for host in hosts}


def page(path, host):
    text = bws("show", path, "--host", host).stdout
    return {" ".join(line.split()) for line in text.splitlines()}


def findings(path, *options):
    return [
        (name, f["verdict"], f["cause"], f["device"])
        for name, host in checked(path, *options).items()
        for f in host["findings"]
        if f["verdict"] != "unjudged"
    ]


@pytest.mark.parametrize(
    ("fault", "cause", "words"),
    [
        ({"ecc_uncorrected": 12}, "ecc_errors", "uncorrected ECC errors: 12"),
        ({"ecc_corrected_growth": 3}, "ecc_errors", "during the run: 3"),
        ({"throttle_reasons": 0x20}, "gpu_throttled", "heat"),
        ({"throttle_reasons": 0x48}, "gpu_throttled", "heat"),
        ({"throttle_reasons": 0x8}, "gpu_throttled", "its hardware"),
        ({"throttle_reasons": 0x84}, "gpu_throttled", "the power brake"),
        ({"pcie_width": 8}, "pcie_link", "lanes: 8, against 16"),
        ({"pcie_generation": 4}, "pcie_link", "generation: 4, against 5"),
        ({"nvlinks_active": 17}, "nvlink", "17, against 18"),
        ({"nvlinks_active": 0}, "nvlink", ": 0, against 18"),
        ({"row_remap_failed": 1}, "gpu_memory_repair", "failed"),
        ({"row_remap_pending": 1}, "gpu_memory_repair", "pending"),
        ({"clock_mhz": 1005}, "gpu_clock", "clock, MHz: 1005, against 1980"),
        ({"memory_clock_mhz": 1593}, "gpu_clock", "1593, against 2619"),
        ({"power_limit_watts": 350}, "gpu_clock", "power limit, W: 350, against 700"),
        ({"pcie_replay_growth": 10}, "link_errors", "PCIe replays during the run: 10"),
        ({"nvlink_error_growth": 1}, "link_errors", "NVLink errors during the run: 1"),
    ],
)
def test_a_fault_at_full_speed_is_odd_drained_and_not_picked(fault, cause, words):
    path = gpu_fleet(lambda n, gpu, _: (n, gpu) == (2, "gpu1") and fault)
    assert findings(path) == [("g2", "odd", cause, "gpu1")]
    (command,) = bws("check", path, "--format", "drain", code=1).stdout.splitlines()
    assert "NodeName=g2 " in command and words in command
    assert bws("pick", path, "--need", 5).stdout.strip() == "g[1,3-6]"


@pytest.mark.parametrize(
    "differs",
    [
        pytest.param(lambda n, *_: n == 2 and {"ecc_corrected": 900}, id="old corrected errors"),
        pytest.param(lambda n, *_: {"ecc_corrected_growth": n}, id="growth everywhere"),
        pytest.param(lambda n, *_: n == 2 and {"throttle_reasons": 0x117}, id="a power cap"),
        pytest.param(lambda _, gpu, __: gpu == "gpu1" and {"pcie_width": 8}, id="a narrow slot"),
        pytest.param(lambda n, *_: n != 2 and {"pcie_generation": 4}, id="one newer link"),
        pytest.param(lambda n, *_: n > 3 and {"pcie_width": 8}, id="half and half"),
        pytest.param(lambda n, *_: n == 2 and {"pcie_width": 8, "model": "b"}, id="another model"),
        pytest.param(lambda n, _, a: (n, a) == (2, "read") and {"pcie_generation": 1}, id="idle"),
        pytest.param(lambda n, *_: n == 2 and dict.fromkeys(HEALTHY, ""), id="unknown"),
        pytest.param(lambda n, *_: n == 2 and {"pcie_width": 0}, id="no lanes at all"),
        pytest.param(lambda *_: {"nvlinks_active": 0}, id="no NVLink anywhere"),
        pytest.param(lambda n, *_: n == 2 and {"clock_mhz": 1700}, id="a clock 14% lower"),
        pytest.param(
            lambda n, _, a: (n, a) == (2, "read") and {"clock_mhz": 900}, id="one reading"
        ),
        pytest.param(lambda _, gpu, __: gpu == "gpu1" and {"power_limit_watts": 400}, id="a slot"),
        pytest.param(lambda n, *_: n == 2 and {"pcie_replay_growth": 9}, id="a few replays"),
        pytest.param(lambda n, *_: {"nvlink_error_growth": n}, id="link errors everywhere"),
    ],
)
def test_what_is_usual_or_harmless_is_no_finding(differs):
    assert findings(gpu_fleet(differs)) == []


@pytest.mark.parametrize(
    ("reasons", "is_odd", "note"),
    [
        ((8, 0, 0), False, None),
        ((8, 0, 8), True, None),
        ((0, 0x40, 0), True, None),
        ((0, 0x20, 0), False, "gpu0 readings with a brief thermal slowdown: 1"),
        ((0x20, 0x20, 0), True, None),
    ],
)
def test_one_moment_of_slowdown_at_full_speed_is_no_finding(reasons, is_odd, note):
    probes = zip(("copy", "read", "write"), reasons, strict=True)
    path = import_rows([row("g1", 100, "gpu0", a, throttle_reasons=mask) for a, mask in probes])
    assert findings(path) == [("g1", "odd", "gpu_throttled", "gpu0")] * is_odd
    assert checked(path)["g1"]["note"] == note


def test_growth_is_seen_in_a_counter_that_differs_between_rows():
    def differs(n, gpu, access):
        return (n, gpu, access) == (2, "gpu0", "read") and {"ecc_corrected": 44}

    path = gpu_fleet(differs, healthy={"ecc_corrected": 40})
    assert findings(path) == [("g2", "odd", "ecc_errors", "gpu0")]


def test_a_link_needs_peers_or_a_baseline_and_an_uncorrected_error_neither():
    old = gpu_fleet(lambda *_: None, path="old.h5")
    pair = gpu_fleet(lambda n, *_: n == 2 and {"pcie_width": 8, "ecc_corrected_growth": 0}, 2)
    assert findings(pair) == []
    retested = gpu_fleet(lambda _, gpu, __: gpu == "gpu0" and {"nvlinks_active": 12}, 3)
    assert findings(retested, "--baseline", old) == [
        (f"g{n}", "odd", "nvlink", "gpu0") for n in (1, 2, 3)
    ]
    alone = gpu_fleet(lambda _, gpu, __: gpu == "gpu0" and {"ecc_uncorrected": 1}, 1)
    assert findings(alone) == [("g1", "odd", "ecc_errors", "gpu0")]


def two_sockets(speeds):
    """`speeds` are cn2's, by device and access."""
    probes = [(f"numa{n}", a) for n in (0, 1) for a in ("copy", "read", f"read+memory=numa{1 - n}")]
    return import_rows(
        [row(h, speeds.get(p, 100) if h == "cn2" else 100, *p) for h in HOSTS for p in probes]
    )


def test_a_slow_remote_read_is_the_link_unless_that_memory_is_slow_anyway():
    remote = {("numa0", "read+memory=numa1"): 20}
    assert findings(two_sockets(remote)) == [("cn2", "slow", "socket_link", "numa0")]
    local = {("numa1", "copy"): 50, ("numa1", "read"): 50}
    worst, *_, symptom = checked(two_sockets(remote | local))["cn2"]["findings"]
    assert worst["device"] == "numa1"
    assert symptom["cause"] == "memory_channel" and "the memory of numa1" in symptom["detail"]


@pytest.mark.parametrize(
    ("kind", "work", "access"),
    [
        ("numa", "other_load_cores", "read"),
        ("numa", "other_load_cores", "read+chase"),
        ("gpu", "gpu_processes", "read"),
    ],
)
def test_a_link_to_a_busy_device_accuses_nobody(kind, work, access):
    rows = []
    for host in HOSTS:
        for n in (0, 1):
            device, link = f"{kind}{n}", f"{access}+memory={kind}{1 - n}"
            busy = {work: int(host == "cn2" and n == 0)}
            speed = 10 if host == "cn2" else 40
            latency = 4000 / speed if "chase" in access else ""
            rows.append(row(host, 70 if busy[work] else 100, device, latency_ns="", **busy))
            rows.append(row(host, speed, device, link, latency_ns=latency, **busy))
    found = checked(import_rows(rows))["cn2"]["findings"]
    assert {(each["verdict"], each["cause"]) for each in found} == {("unjudged", "busy")}
    assert f"{kind}0 was busy with other work" in found[-1]["detail"]


def test_a_gpus_link_to_busy_memory_accuses_nobody():
    rows = []
    for host in HOSTS:
        is_busy = host == "cn2"
        rows.append(row(host, 100, "numa0", other_load_cores=int(is_busy)))
        rows.append(row(host, 100, "gpu0", other_load_cores=""))
        rows.append(
            row(host, 10 if is_busy else 25, "gpu0", "read+memory=host", other_load_cores="")
        )
    found = checked(import_rows(rows))["cn2"]["findings"]
    assert {(each["verdict"], each["cause"]) for each in found} == {("unjudged", "busy")}


def test_an_incident_of_slow_links_does_not_call_the_gpus_slow():
    speeds = {"read": 100, "read+memory=host": 75}
    rows = [
        row(f"g{n}", speed if n == 1 else 100, gpu, access)
        for n in range(1, 7)
        for gpu in ("gpu0", "gpu1")
        for access, speed in speeds.items()
    ]
    (incident,) = bws_json("check", import_rows(rows), code=1)["incidents"]
    assert incident["detail"].startswith("a link of every GPU is about 25% slow")


@pytest.mark.parametrize(("errors", "drained"), [(0, False), (1, True)])
def test_a_lack_of_huge_pages_alone_is_never_drained(errors, drained):
    rows = [row(host, 100, huge_page_share=1, ecc_uncorrected=0) for host in HOSTS]
    path = import_rows([*rows, row("cn5", 70, huge_page_share=0.1, ecc_uncorrected=errors)])
    assert findings(path)[0] == ("cn5", "slow", "no_huge_pages", "numa0")
    assert ("cn5" in bws("check", path, "--format", "drain", code=1).stdout) == drained


@pytest.fixture(scope="module")
def sick_fleet(tmp_path_factory, two_domains):
    """Six hosts: cn1 has a narrow adapter, cn2 other settings, cn3 and cn4 bad DIMMs, and cn6 a
    narrow port."""
    folder = tmp_path_factory.mktemp("fleet")
    hosts = [*HOSTS, "cn5", "cn6"]
    for host in hosts:
        root = folder / host
        trees.settings(root, "0xd000363" if host == "cn2" else "0xd0003a5")
        trees.free_memory(root)
        trees.smbios(root, 3200, None if host == "cn2" else 3200)
        trees.intel_edac(root, mc0_dimm0=(50, 0), mc1_dimm2=(0, 2 * (host == "cn4")))
        rate = "100 Gb/sec (2X HDR)" if host == "cn6" else "200 Gb/sec (4X HDR)"
        trees.infiniband(
            root, "mlx5_0", "0000:3b:00.0", rate=rate, width=8 if host == "cn1" else 16
        )
        trees.infiniband(
            root, "mlx5_1", "0000:5e:00.0", "1: DOWN", width=1 if host == "cn5" else 16
        )
    log, survey = folder / "log", folder / "s.h5"
    env = {"SIM_TOPOLOGY": two_domains, "SIM_SYSFS": folder / "%h", "SIM_LOG": log, "SIM_PACE": 1}
    command = mpirun_hosts(hosts, "run", "--profile", "quick", "-o", survey)
    trees.intel_edac(folder / "later", mc0_dimm0=(50, 0), mc1_dimm4=(7, 0))
    with subprocess.Popen(command, env=launched_environment(**env), stdout=subprocess.PIPE) as job:
        while job.poll() is None and not (log.exists() and "cn3" in log.read_text()):
            time.sleep(0.01)
        for changed in ("mc1/dimm4/dimm_ce_count", "mc1/ce_count"):
            os.replace(
                folder / "later" / trees.EDAC / changed, folder / "cn3" / trees.EDAC / changed
            )
        job.communicate()
    return survey


def test_a_hosts_own_parts_make_findings_and_its_settings_only_notes(sick_fleet):
    hosts = checked(sick_fleet)
    assert findings(sick_fleet) == [
        ("cn1", "odd", "pcie_link", None),
        ("cn3", "odd", "ecc_errors", None),
        ("cn4", "odd", "ecc_errors", None),
        ("cn6", "odd", "port_down", None),
    ]
    details = [hosts[name]["findings"][0]["detail"] for name in ("cn1", "cn3", "cn4")]
    assert "mlx5_0:1 PCIe lanes: 8, against 16" in details[0]
    assert "run: 7, 7 of them on CPU_SrcID#1_MC#0_Chan#2_DIMM#0" in details[1]
    assert "errors: 2, 2 of them on CPU_SrcID#1_MC#0_Chan#1_DIMM#0" in details[2]
    assert {name: host["note"] for name, host in hosts.items() if host["note"]} == {
        "cn2": "microcode: 0xd000363, against 0xd0003a5 on most such hosts"
    }
    assert hosts["cn2"]["verdict"] == "ok"


def test_the_page_sets_each_fact_beside_the_usual_value(sick_fleet):
    assert page(sick_fleet, "cn2") >= {
        "host BIOS 1.9.2 1.9.2",
        "microcode 0xd000363 0xd0003a5",
        "numa0 free memory 40 GiB 40 GiB",
        "of that, fragmented 25% 25%",
        "numa1 free memory - -",
        "P0 DIMM 0 32 GiB 32 GiB 3200 3200 Samsung M393A4K40DB3-CWE 03A1B2C0",
        "P0 DIMM 1 0 B 32 GiB - 3200 empty",
    }
    assert "port lanes 2 4" in page(sick_fleet, "cn6")
    assert page(sick_fleet, "cn3") >= {
        "corrected ECC errors 57 50",
        "of those, during the run 7 0",
        "mc1/dimm4 CPU_SrcID#1_MC#0_Chan#2_DIMM#0 after 7 0",
    }
    result = bws_json("show", sick_fleet, "--host", "cn1")
    facts = {(f["part"], f["name"]): (f["value"], f["usual"]) for f in result["evidence"]}
    assert facts["mlx5_0:1", "pcie_width"] == (8, 16)
    assert facts[None, "microcode"] == ("0xd0003a5", "0xd0003a5")
    assert facts["numa0", "clock_mhz"] == (None, None)
    for table in ("dimms", "adapters", "ecc_counts"):
        assert {each["host"] for each in result[table]} == {"cn1"}


def test_a_gpus_page():
    path = gpu_fleet(lambda n, *_: {"clock_mhz": 1980 - n}, 5, healthy={"nvlinks_active": 18})
    assert page(path, "g5") >= {"gpu1 clock, MHz 1975 1977", "power limit, W - -"}


def test_a_cut_baseline_keeps_its_hosts_evidence(sick_fleet):
    bws("merge", "--baseline-for", "cn1", "-o", "cut.h5", sick_fleet)
    for table in ("adapters", "ecc_counts"):
        cut, whole = (
            bws_json("export", p, "--table", table)[table] for p in ("cut.h5", sick_fleet)
        )
        assert (
            [each for each in cut if each["host"] == "cn1"]
            == [each for each in whole if each["host"] == "cn1"]
            != []
        )
