"""run --soak: on this host, on scripted hosts, and on the fake GPUs. tests/soak has the judge's."""

import subprocess
import time
from collections import defaultdict
from pathlib import Path

import fake_gpus
import pytest
import sysfs_trees as trees
from harness import (
    ROOT,
    SIM,
    bws,
    bws_json,
    call,
    environment,
    hosts,
    measurements,
    mpirun_hosts,
)
from pictured_fleet import on_map

import bwsurvey
from bwsurvey import plots

PROBE = ["--access", "copy", "--size", "1MiB", "--no-retest"]
SECOND = 10**9
FLEET = [f"cn{n}" for n in range(1, 6)]


def series(path="s.h5"):
    found = defaultdict(list)
    for row in bws_json("export", path, "--table", "soak")["soak"]:
        found[row["host"], row["device"]].append(row)
    return found


def span(rows):
    """Its start and end, after checking that it has no gap."""
    ends = [row["start_ns"] + row["duration_ns"] for row in rows]
    assert [row["start_ns"] for row in rows[1:]] == ends[:-1]
    return rows[0]["start_ns"], ends[-1]


def length(rows):
    start, end = span(rows)
    return (end - start) / SECOND


def readings(rows):
    """Those of the intervals in which the sensors' thread had its turn."""
    columns = ["clock_hz", "temperature_celsius", "power_watts"]
    return {tuple(row[column] for column in columns) for row in rows if row["clock_hz"]}


def sustained(path="s.h5"):
    return {(r["host"], r["device"]): r for r in measurements(path) if r["access"] == "copy+soak"}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, two_domains):
    """Five minutes on five hosts, with the network after it. Returns the file and the log."""
    path = tmp_path_factory.mktemp("soak") / "fleet.h5"
    faults = "cn2:numa1:fade:0.85,cn5:numa0:stall:30"
    env = {"SIM_TOPOLOGY": two_domains, "SIM_FAULTS": faults, "SIM_PACE": 0.01}
    flags = ["--access", "copy", "--soak", "5m", "--network", "-o", path]
    return path, call(*mpirun_hosts(FLEET, "run", *flags), env=env, code=None).stderr


@pytest.fixture
def start():
    """Starts a long soak, and returns once its journal has grown three times."""
    started = []

    def run(program, *flags, **env):
        command = [program, "run", *flags, "--soak", "1h", "-o", "s.h5"]
        process = subprocess.Popen(
            command, env=environment(**env), stderr=subprocess.PIPE, text=True
        )
        started.append(process)
        assert any("] soak" in line for line in process.stderr)
        (journal,) = Path("s.h5.journals").iterdir()
        sizes, end = set(), time.monotonic() + 60
        while len(sizes) <= 3:
            assert time.monotonic() < end
            sizes.add(journal.stat().st_size)
            time.sleep(0.02)
        return process

    yield run
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.hardware
def test_a_real_soak_has_an_unbroken_series_and_a_sustained_figure():
    bws("run", *PROBE, "--threads", 1, "--devices", "numa0", "--soak", "1s", "-o", "s.h5")
    ((device, rows),) = series().items()
    row = sustained()[device]
    assert length(rows) >= 1 and row["duration_ns"] == pytest.approx(length(rows) * SECOND)
    assert (row["status"], row["samples"]) == ("ok", len(rows))
    moved = sum(r["bandwidth_bytes_per_s"] * r["duration_ns"] / SECOND for r in rows)
    assert moved == pytest.approx(row["bytes"])


def test_the_device_that_fades_and_the_one_that_stalls_are_named(fleet):
    judged = {h["host"]: h for h in bws_json("check", fleet[0], code=1)["hosts"]}
    found = {n: (f["verdict"], f["cause"]) for n, h in judged.items() for f in h["findings"]}
    assert found == {"cn2": ("slow", "fades"), "cn5": ("slow", "fades")}
    detail = judged["cn2"]["findings"][0]["detail"]
    assert detail.startswith("numa1 copy+soak at 85.0 GB/s, 15% below its cohort's 100")
    assert "clock 3000 to 2550 MHz (cohort 3000); temperature 60 to 105 C" in detail
    assert 117 <= int(detail.split("from about ")[1].split()[0]) <= 123
    assert "stalled 10 times" in judged["cn5"]["findings"][0]["detail"]
    metrics = bws("check", fleet[0], "--format", "prometheus", code=1).stdout
    labels = '{host="cn2",device="numa1",access="copy+soak"} '
    values = [float(line.split(labels)[1]) for line in metrics.splitlines() if labels in line]
    assert values == pytest.approx([85e9, 100e9], rel=1e-3)


def test_the_network_follows_the_soak(fleet):
    path, log = fleet
    assert log.rindex("] soak") < log.index("] network")
    assert all(length(rows) >= 300 for rows in series(path).values()) and len(series(path)) == 10
    linked = {
        r["host"] for r in measurements(path) if r["device"] == "net0" and r["status"] == "ok"
    }
    assert linked == set(FLEET)
    with bwsurvey.open(path) as survey:
        assert survey.attrs["complete"] == 1


def test_the_progress_line_has_the_time_left_and_the_worst_device(fleet):
    assert "] soak, about 5 min left" in fleet[1]
    assert "] soak: worst is cn2 numa1, 15% below its start, about " in fleet[1]


def test_a_contract_is_held_to_the_sustained_figure(fleet):
    Path("rules.csv").write_text(
        "name,per,devices,access,statistic,at_least\n"
        "burst,device,numa*,copy,median,95 GB/s\n"
        "sustained,host,numa*,copy+soak,mean,195 GB/s\n"
        "floor,device,numa1,copy+soak,worst,90 GB/s\n"
    )
    rules = bws_json("accept", fleet[0], "--rules", "rules.csv", code=1)["rules"]
    assert [rule["failed_hosts"] for rule in rules] == [[], ["cn2", "cn5"], ["cn2"]]


def test_the_plot_draws_the_suspects_over_the_band(fleet):
    with bwsurvey.open(fleet[0]) as survey:
        rates, clocks, *_ = plots.soak(survey).axes
        heat_map = plots.heat_map(survey)
    losses = [
        on_map(heat_map, *cell) for cell in (("cn2", "soak"), ("cn2", "numa1"), ("cn1", "soak"))
    ]
    assert losses == pytest.approx([15, 0, 0], abs=1)
    (median,) = rates.patches
    assert median.get_data().values == pytest.approx(100, rel=1e-3)
    assert median.get_data().edges[-1] == pytest.approx(300, abs=3)
    ends = {line.get_label().strip(): line.get_ydata()[[0, -1]] for line in rates.lines}
    assert list(ends) == ["cn2 numa1", "cn5 numa0"]
    assert ends["cn2 numa1"] == pytest.approx([100, 85], rel=1e-3)
    assert clocks.lines[0].get_ydata()[-1] == pytest.approx(2.55)
    with (
        bwsurvey.open(ROOT / "tests/data/format-1.h5") as survey,
        pytest.raises(bwsurvey.NotMeasuredError),
    ):
        plots.soak(survey)


def test_merge_recovers_the_series_of_a_killed_host(two_domains):
    env = {"SIM_TOPOLOGY": two_domains, "SIM_FAULTS": "*:numa0:die:150", "SIM_PACE": 0.01}
    call(SIM, "run", "--access", "copy", "--soak", "5m", "-o", "s.h5", env=env, code=-9)
    bws("merge", "-o", "m.h5", *Path("s.h5.journals").iterdir())
    lengths = {device: length(rows) for (_, device), rows in series("m.h5").items()}
    assert 60 < lengths["numa0"] <= 151 and lengths["numa1"] > 0
    assert [host["status"] for host in hosts("m.h5").values()] == ["stopped"]
    assert not sustained("m.h5")


def test_a_signal_ends_it_with_a_valid_file(start, two_domains):
    process = start(SIM, "--access", "copy", SIM_TOPOLOGY=two_domains)
    process.terminate()
    process.communicate(timeout=60)
    assert [0 < length(rows) < 3600 for rows in series().values()] == [True, True]
    for row in sustained().values():
        assert row["status"] == "skipped" and "ended early, with its data intact" in row["reason"]
    assert [host["status"] for host in hosts("s.h5").values()] == ["stopped"]
    Path("rules.csv").write_text(
        "name,per,devices,access,statistic,at_least\nr,host,,copy+soak,mean,1 GB/s\n"
    )
    bws("accept", "s.h5", "--rules", "rules.csv", code=1)


def test_the_deadline_ends_it_with_a_valid_file(two_domains, high_priority):
    flags = ["--access", "copy", "--soak", "1h", "--deadline", "4s", "-o", "s.h5"]
    call(SIM, "run", *flags, env={"SIM_TOPOLOGY": two_domains}, code=None)
    assert [0 < length(rows) < 3600 for rows in series().values()] == [True, True]
    assert ["deadline" in row["reason"] for row in sustained().values()] == [True, True]


def test_a_ramp_spreads_the_starts(two_domains):
    flags = ["--access", "copy", "--soak", "5s", "--ramp", "1s", "-o", "s.h5"]
    call(*mpirun_hosts("ab", "run", *flags), env={"SIM_TOPOLOGY": two_domains})
    starts = [span(rows)[0] / SECOND for rows in series().values()]
    assert [t - starts[0] for t in starts] == pytest.approx([0, 0, 1, 1], abs=0.001)


def test_sensors_and_ecc_counts_come_from_sysfs(start, two_domains):
    trees.intel_edac("root")
    for package in range(2):
        cpu = f"sys/devices/system/cpu/cpu{package}"
        trees.put("root", f"{cpu}/topology", physical_package_id=package)
        trees.put("root", f"{cpu}/cpufreq", scaling_cur_freq=(2 + package) * 10**6)
        files = {"temp1_label": f"Package id {package}", "temp1_input": 70000 + 5000 * package}
        trees.put("root", f"sys/class/hwmon/hwmon{package}", name="coretemp", **files)
    process = start(SIM, "--access", "copy", SIM_TOPOLOGY=two_domains, SIM_SYSFS="root")
    trees.intel_edac("root", mc1_dimm2=(0, 3))
    process.terminate()
    process.communicate(timeout=60)
    seen = [readings(rows) for rows in series().values()]
    assert seen == [{(2e9, 70, None)}, {(3e9, 75, None)}]
    (host,) = bws_json("check", "s.h5", code=1)["hosts"]
    assert host["findings"][0]["cause"] == "ecc_errors"
    assert "CPU_SrcID#1_MC#0_Chan#1_DIMM#0" in host["findings"][0]["detail"]


def test_data_that_a_soak_spoils_is_corrupt(two_domains):
    env = {"SIM_TOPOLOGY": two_domains, "SIM_FAULTS": "*:numa1:corrupt:0:1"}
    call(SIM, "run", "--access", "copy", "--soak", "5s", "-o", "s.h5", env=env, code=None)
    assert [row["status"] for row in sustained().values()] == ["ok", "corrupt"]
    assert bws_json("check", "s.h5", code=1)["hosts"][0]["verdict"] == "corrupt"


def test_cpus_and_gpus_work_at_once_for_the_whole_soak():
    machine = fake_gpus.machine(2, "*:*:real-time,*:1:celsius:85,*:1:draw:410")
    flags = ["--access", "copy", "--size", "128KiB", "--threads", 1, "--no-retest"]
    fake_gpus.survey(machine, *flags, "--soak", "2s")
    found = {device: rows for (_, device), rows in series().items()}
    assert {"numa0", "gpu0", "gpu1"} <= set(found)
    assert {(row["status"], row["wave"]) for row in sustained().values()} == {("ok", 0)}
    starts, ends = zip(*map(span, found.values()), strict=True)
    assert min(ends) - max(starts) > SECOND
    assert readings(found["gpu0"]) == {(1980e6, 65, 650)}
    assert readings(found["gpu1"]) == {(1980e6, 85, 410)}


def test_a_gpu_that_flips_a_bit_in_the_soak_is_corrupt():
    flags = ["--devices", "gpu", "--access", "copy", "--size", "128KiB", "--soak", "1s"]
    fake_gpus.survey(fake_gpus.machine(2, "*:*:real-time,*:1:flip"), *flags, code=None)
    assert [row["status"] for row in sustained().values()] == ["ok", "corrupt"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--soak", "0.5s"], "--soak: a soak takes 1s or more"),
        (["--soak", "long"], "--soak: "),
        (["--ramp", "1m"], "--ramp needs --soak"),
        (["--soak", "1m", "--ramp", "-1"], "--ramp: "),
        (["--access", "copy+soak"], "is run by --soak TIME"),
        (["--access", "read+soak"], "the soak's load is copy+soak"),
    ],
)
def test_bad_options(flags, words):
    assert words in bws("run", *flags, code=2).stderr
