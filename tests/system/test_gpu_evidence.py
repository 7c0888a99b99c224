"""What NVML tells of a GPU, from the fake machine to the file."""

import statistics

import pytest
from fake_gpus import LINK, READ, SMALL, launch, machine, survey
from harness import bws, bws_json, hosts, measurements

SPEEDS = {"throttle_reasons": 0, "clock_mhz": 1980, "memory_clock_mhz": 2619}
PCIE = {"pcie_width": 16, "pcie_max_width": 16, "pcie_generation": 5, "pcie_max_generation": 5}
ECC = {"ecc_corrected": 0, "ecc_uncorrected": 0, "ecc_corrected_growth": 0}
REMAP = {"row_remap_failed": 0, "row_remap_pending": 0}
REMAP |= {"rows_remapped_corrected": 3, "rows_remapped_uncorrected": 1}
NVLINK = {"nvlink_errors": 0, "nvlink_error_growth": 0}
HEALTHY = SPEEDS | PCIE | ECC | REMAP | NVLINK | {"pcie_replays": 0, "pcie_replay_growth": 0}
HEALTHY |= {"gpu_processes": 0, "nvlinks_active": 18, "power_limit_watts": 700, "xid": 0}


def unknown(*columns):
    return dict.fromkeys(columns)


def check_evidence(cases, host_quirks=""):
    """Each case is one GPU's quirks, and how its evidence differs from a healthy GPU's."""
    quirks = [f"*:{gpu}:{quirk}" for gpu, case in enumerate(cases) for quirk in case.split()]
    survey(machine(len(cases), ",".join([*quirks, host_quirks])), *READ)
    rows = [row for row in measurements("s.h5") if row["attempt"] == 1]
    found = [{key: row[key] for key in HEALTHY if row[key] != HEALTHY[key]} for row in rows]
    assert {row["status"] for row in rows} == {"ok"}
    assert found == [changes for changes in cases.values() if changes is not None]


def test_each_reading_reaches_the_file():
    cases = {
        "ecc:3 uncorrected:5000000000": {"ecc_corrected": 3, "ecc_uncorrected": 5_000_000_000},
        "ecc:9600000000 ecc-growth:3000000000": {
            "ecc_corrected": 15_600_000_000,
            "ecc_corrected_growth": 3_000_000_000,
        },
        "remap-pending nvlinks:17": {"row_remap_pending": 1, "nvlinks_active": 17},
        "remap-failed nvlinks:0": {"row_remap_failed": 1, "nvlinks_active": 0},
        "throttle:64 clock:1200": {"throttle_reasons": 64, "clock_mhz": 1200},
        "watts:400 memory-clock:1593": {"power_limit_watts": 400, "memory_clock_mhz": 1593},
        "replays:20 nvlink-errors:2": {
            "pcie_replays": 40,
            "pcie_replay_growth": 20,
            "nvlink_errors": 4,
            "nvlink_error_growth": 2,
        },
        "lanes:8 others:200 xid:63": {"xid": 63, "pcie_width": 8, "gpu_processes": 200},
    }
    check_evidence(cases, "*:*:version:570")
    assert hosts("s.h5")["cn1"]["driver"] == "570.65.06"


def test_what_cannot_be_read_is_unknown():
    cases = {
        "sm:75 no-peers": unknown(*REMAP, *NVLINK, "nvlinks_active"),
        "nvmlDeviceGetNvLinkErrorCounter:999": unknown(*NVLINK),
        "nvmlDeviceGetNvLinkState:999": unknown("nvlinks_active"),
        "nvmlDeviceGetTotalEccErrors:3 nvmlDeviceRegisterEvents:3": unknown(*ECC, "xid"),
        "nvmlDeviceGetClockInfo:3 nvmlEventSetWait_v2:15": unknown(
            "xid", "clock_mhz", "memory_clock_mhz"
        ),
        "nvmlDeviceGetEnforcedPowerLimit:3": unknown("power_limit_watts"),
        "mig:1": unknown(*REMAP),
    }
    check_evidence(cases)
    check_evidence({"": unknown(*HEALTHY)}, "*:*:no-nvml")
    assert not hosts("s.h5")["cn1"]["driver"]


def test_the_first_xid_is_a_note_and_accuses_nobody():
    survey(machine(3, "*:1:xid:63"), *SMALL, "--access", "read,copy")
    assert [m["xid"] for m in measurements("s.h5") if m["device"] == "gpu1"] == [63, 63]
    (host,) = bws_json("check", "s.h5", code=(0, 3))["hosts"]
    assert (host["verdict"], host["note"]) == ("unjudged", "gpu1 Xid event: 63")  # it has no peers
    assert "rows remapped for corrected errors" in bws("show", "s.h5", "--host", "cn1").stdout


def soak(quirks, gpus=2):
    """Each GPU's readings of a column, and the host's note."""
    survey(machine(gpus, f"*:*:real-time,{quirks}"), *READ, "--soak", "2s")
    rows = bws_json("export", "s.h5", "--table", "soak")["soak"]

    def readings(gpu, column):
        return [r[column] for r in rows if r["device"] == gpu and r[column] is not None]

    return readings, bws_json("check", "s.h5", code=None)["hosts"][0]["note"]


def test_a_soak_says_how_hard_and_how_hot_each_gpu_ran():
    readings, note = soak("*:1:draw:385,*:1:throttled:0.25")
    assert set(readings("gpu0", "memory_temperature_celsius")) == {72}
    assert readings("gpu0", "power_share")[0] == pytest.approx(650 / 700)
    assert set(readings("gpu0", "throttled_share")) == {0}
    assert 0.1 < statistics.median(readings("gpu1", "throttled_share")) < 0.45
    assert "gpu1 drew only 55% of its power limit" in note

    readings, note = soak("*:*:version:570", gpus=1)
    assert readings("gpu0", "power_share") and not readings("gpu0", "throttled_share")
    assert "power limit" not in note


def test_an_idle_gpus_state_is_never_taken_for_a_loaded_ones():
    cases = {
        "nvml-ms:40 throttle:64": {"throttle_reasons": 64},
        "nvml-ms:5000": unknown(*SPEEDS, *PCIE),
    }
    check_evidence(cases)


def test_a_lost_gpu_costs_the_others_no_evidence():
    cases = {"absent": None, "ecc:3": {"ecc_corrected": 3}, "mig:1": unknown(*REMAP)}
    check_evidence(cases)


@pytest.mark.parametrize("host_quirks", ["", "*:*:container"])
def test_clients_of_mps_are_counted_and_its_server_is_not(host_quirks):
    two = {"gpu_processes": 2}
    cases = {"mps": {}, "mps others:2": two, "mps:2": {}, "mps:2 others:2": two, "others:2": two}
    check_evidence(cases, host_quirks)


@pytest.mark.parametrize("quirks", ["*:*:mpi-opens,*:*:exclusive", "*:*:mpi-always-opens"])
def test_an_mpi_that_opens_the_gpus_hides_no_slow_one(quirks):
    ranks = [(host, None) for host in ("cn1", "cn1", "cn2", "cn3")]
    env = {**machine(2, f"{quirks},cn2:1:slow:0.5"), "MPIR_CVAR_ENABLE_GPU": 1}
    launch(env, ranks, *READ)
    assert {row["gpu_processes"] for row in measurements("s.h5")} == {0}
    judged = bws_json("check", "s.h5", code=1)["hosts"]
    assert [host["verdict"] for host in judged] == ["ok", "slow", "ok"]


def test_the_link_of_a_coherent_gpu_is_measured_and_never_called_pcie():
    ranks = [(host, None) for host in ("cn1", "cn2", "cn3")]
    launch(machine(1, "*:*:coherent,cn2:0:lanes:8"), ranks, *SMALL, "--access", "read+memory=host")
    speeds = {row["host"]: row["bandwidth_bytes_per_s"] for row in measurements("s.h5")}
    assert speeds == pytest.approx({"cn1": LINK, "cn2": LINK / 2, "cn3": LINK}, rel=1e-5)
    assert {row[column] for row in measurements("s.h5") for column in PCIE} == {None}
    text = bws("check", "s.h5", code=1).stdout + bws("show", "s.h5", "--host", "cn2").stdout
    assert "read+memory=host" in text and "pcie" not in text.lower()
