import csv
import random

import h5py
import pytest
from fleets import fleet, import_rows, not_ok, row, verdicts
from harness import GIB, SHARED, bws, bws_json, needs_shared


def real_rows(name):
    with (SHARED / "fleets" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


@needs_shared
@pytest.mark.parametrize(
    ("name", "verdict", "code"),
    [
        ("cpu-32-transients", "ok", 0),
        ("gpu-256-zero-spread", "ok", 0),
        ("gpu-256-too-noisy", "unjudged", 3),
    ],
)
def test_real_fleets(name, verdict, code):
    assert list(verdicts(import_rows(real_rows(name)), code=code).values()) == [verdict] * 32


@needs_shared
def test_a_real_fleet_has_one_slow_host():
    assert not_ok(import_rows(real_rows("superbench-cpu")), code=1) == {"sb126": "slow"}


@needs_shared
def test_a_real_low_tail_is_noise_and_a_port_at_half_rate_is_not():
    rows = real_rows("superbench-ib-loopback")
    assert "slow" not in verdicts(import_rows(rows)).values()
    rows[0]["bandwidth_bytes_per_s"] = 12.5e9
    assert [k for k, v in verdicts(import_rows(rows)).items() if v == "slow"] == ["sb001"]


@needs_shared
def test_any_host_of_a_real_fleet_is_found_when_slowed_by_a_tenth():
    for victim in {each["host"] for each in real_rows("cpu-32-transients")}:
        rows = real_rows("cpu-32-transients")
        for each in rows:
            if each["host"] == victim:
                each["bandwidth_bytes_per_s"] = 0.9 * float(each["bandwidth_bytes_per_s"])
        assert not_ok(import_rows(rows), code=1) == {victim: "slow"}


def test_json_and_the_stored_verdicts_give_the_figures():
    result = bws_json("check", fleet(5, cn2=70), code=1)
    (finding,) = result["hosts"][1]["findings"]
    assert finding == {
        "verdict": "slow",
        "device": "numa0",
        "access": "copy",
        "working_set_bytes": GIB,
        "bandwidth_bytes_per_s": 70e9,
        "expected_bytes_per_s": 100e9,
        "cause": "unknown",
        "detail": "numa0 copy at 70.0 GB/s, 30% below its cohort's 100.0: the cause is unknown",
        "quantity": "bandwidth",
        "unit": "bytes/s",
        "value": 70e9,
        "expected": 100e9,
    }
    assert result["hosts"][0]["findings"] == []
    (cohort,) = result["cohorts"]
    keys = ["model", "access", "size_class", "hosts", "devices", "median_bytes_per_s"]
    assert [cohort[key] for key in keys] == ["cpu", "copy", str(GIB), 5, 5, 100e9]
    assert (cohort["noise"], cohort["detectable_loss"]) == (0, 0.05)
    with h5py.File("fleet.h5") as file:
        stored = {name: file["verdicts"][name] for name in ("host", "verdict", "detail")}
        assert list(stored["host"].asstr()) == ["cn1", "cn2", "cn3", "cn4", "cn5"]
        assert list(stored["verdict"].asstr()) == ["ok", "slow", "ok", "ok", "ok"]
        assert stored["detail"].asstr()[1] == finding["detail"]


def test_exit_codes_and_host_lists():
    assert bws("check", fleet(5), "--format", "hostlist").stdout == ""
    survey = fleet(9, cn2=80, cn3=None, cn7=91)
    assert bws("check", survey, "--format", "hostlist", code=1).stdout == "cn[2-3,7]\n"
    assert bws("check", survey, "--format", "hostfile", code=1).stdout == "cn2\ncn3\ncn7\n"
    assert not_ok(survey, "--tolerance", "10%") == {"cn2": "slow", "cn3": "missing"}
    assert "no baseline" in bws("check", fleet(2), code=3).stdout
    bws("check", fleet(2), "--strict", code=1)
    assert "no host could be judged" in bws("check", fleet(2), "--format=hostlist", code=3).stderr


def test_strict_makes_an_unjudged_host_a_finding():
    survey = import_rows([row(f"cn{i}", 100, model="cpu" if i else "other") for i in range(4)])
    assert bws("check", survey, "--format", "hostlist").stdout == ""
    assert bws("check", survey, "--format", "hostlist", "--strict", code=1).stdout == "cn0\n"


def test_a_baseline_judges_one_host_and_says_when_it_is_of_no_use():
    survey = fleet(1, cn1=90)
    text = bws("check", survey, "--baseline", fleet(3, "old.h5"), code=1).stdout
    assert "10% below its baseline's 100.0" in text
    other = import_rows([row("cn1", 100, kernel_id="r0")], "other.h5")
    assert "kernel_id" in bws("check", survey, "--baseline", other, code=3).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tolerance", "5"], "such as 5%"),
        (["--tolerance", "100%"], "under 100%"),
        (["--tolerance=-5%"], "such as 5%"),
        (["--baseline", "absent.h5"], "absent.h5"),
        (["--baseline", "fleet.csv"], "fleet.csv"),
        (["--format", "csv"], "is not one of"),
    ],
)
def test_bad_options_are_refused(options, cause):
    done = bws("check", fleet(3), *options, code=2)
    assert cause in done.stderr and not done.stdout


def test_both_groups_of_a_split_are_named():
    survey = fleet(12, **{f"cn{i}": 85 for i in range(7, 13)})
    text = " ".join(bws("check", survey).stdout.split())
    assert "two groups: cn[1-6] at 100.0 GB/s; cn[7-12] at 85.0 GB/s" in text
    (cohort,) = bws_json("check", survey)["cohorts"]
    assert [group["hosts"][0] for group in cohort["groups"]] == ["cn1", "cn7"]


def troubled_speeds(count, chance):
    """One in ten is slow, and one in fifty failed."""
    shares = chance.choices([1, 0.8, 0.6, 0], [88, 5, 5, 2], k=count)
    return [share * chance.gauss(100, 1) or None for share in shares]


def test_ten_thousand_hosts_fit_one_screen_with_the_worst_first():
    speeds = troubled_speeds(10_000, random.Random(1))
    speeds[4321] = 11
    survey = import_rows([row(f"cn{i}", speed) for i, speed in enumerate(speeds)])
    lines = bws("check", survey, code=1).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100
    assert f"{speeds.count(None)} missing" in lines[0]
    entries = [line for line in lines[1:] if not line.startswith(" ")]
    assert "(511 hosts)" in entries[0] and "(500 hosts)" in entries[1]
    assert entries[2].startswith("missing") and lines[-1].endswith("seen")
    assert "cn4321: numa0 copy at 11.0 GB/s" in next(x for x in entries[2:] if x.startswith("slow"))


def test_row_order_and_host_names_change_nothing():
    chance = random.Random(2)
    for count in (4, 7, 30, 300):
        speeds = troubled_speeds(count, chance)
        results = []
        for _ in range(2):
            names = [f"{chance.choice('abc')}{n}" for n in chance.sample(range(9999), count)]
            rows = [row(name, speed) for name, speed in zip(names, speeds, strict=True)]
            chance.shuffle(rows)
            result = bws_json("check", import_rows(rows), code=(0, 1, 3))
            by_name = {host.pop("host"): host for host in result["hosts"]}
            results.append([by_name[name] for name in names])
        assert results[0] == results[1]
