"""bwsurvey-history. HISTORY_SEEDS=100 tries the seeded fleets that many times."""

import csv
import io
import json
import os
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from fleets import import_rows, row
from harness import ROOT, SHARED, SIM, bws, call, needs_shared
from nights import date, import_nights, steady

from bwsurvey import history, hostlists
from bwsurvey.history.command import main

pytestmark = pytest.mark.plain_build
SEEDS = range(int(os.environ.get("HISTORY_SEEDS", 2)))


@pytest.fixture
def printed(capsys):
    def run(*arguments, code=0):
        assert main([str(word) for word in arguments]) == code
        out, err = capsys.readouterr()
        return err if code else out

    return run


def found(*paths):
    """Who, the kind, the change in percent and the date; the fleet first."""
    result = history.analyse(paths)
    changes = [*result.fleet, *result.hosts]
    return [(each.host, each.kind, round(100 * each.change), each.since[:10]) for each in changes]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_four_faults_are_named_and_nothing_else(printed, seed):
    shares, draw = steady(500, 60, seed), np.random.default_rng(seed)
    decays, steps, dips = draw.choice(500, 3, replace=False)
    stepped, updated, first_dip = *draw.integers(5, 56, 2), draw.integers(6)
    shares[decays] *= np.linspace(1, 0.96, 60)
    shares[steps, stepped:] *= 0.94
    shares[dips, first_dip::6] *= 0.8
    shares[:, updated:] *= 0.97
    path = import_nights(shares, bios=lambda _, night: "1.0" if night < updated else "1.1")
    result = json.loads(printed(path, "--format", "json"))
    assert sorted((e["kind"], e["host"], e["change"]) for e in result["hosts"]) == [
        ("decay", f"cn{decays}", pytest.approx(-0.04, abs=0.012)),
        ("intermittent", f"cn{dips}", pytest.approx(-0.2, abs=0.01)),
        ("step", f"cn{steps}", pytest.approx(-0.06, abs=0.01)),
    ]
    since = {entry["kind"]: entry["since"][:10] for entry in result["hosts"]}
    assert (since["step"], since["intermittent"]) == (date(stepped), date(first_dip))
    (fleet,) = result["fleet"]
    assert fleet["change"] == pytest.approx(-0.03, abs=0.004)
    assert fleet["since"] == f"{date(updated)}T02:00:00Z" and result["latest"] == []
    assert fleet["changed"] == {"bios_version": {"from": "1.0", "to": "1.1", "hosts": 500}}


@pytest.mark.parametrize("seed", SEEDS)
def test_noise_lone_dips_and_absences_accuse_nobody(seed):
    shares, draw = steady(100, 60, seed, noise=0.02), np.random.default_rng(seed)
    shares[draw.random(shares.shape) < 0.02] *= 0.75
    shares[draw.random(shares.shape) < 0.1] = np.nan
    shares[:, 30] *= 0.9  # one hot night
    shares[:60] *= 1.15  # faster hosts, which arrive later
    shares[:60, :20] = np.nan
    assert found(import_nights(shares)) == []


def test_a_life_of_faults_and_repairs(printed):
    shares = steady(30, 60, noise=0.002)
    shares[1, 10:25] *= 0.88
    shares[2] *= np.interp(range(60), [30, 59], [1, 0.95])
    shares[3] *= np.linspace(1, 0.95, 60) * np.where(np.arange(60) < 40, 1, 0.9)
    shares[4, np.arange(60) % 16 >= 9] *= 0.9
    shares[5, 1::2] *= 0.85
    shares[6, -1] *= 0.7
    shares[10:14, 50:] *= 0.93
    path = import_nights(shares, bios=lambda host, night: 1 + (10 <= host < 14 and night >= 50))
    changes = found(path)
    assert {c[0]: c[3] for c in changes if c[1] == "decay"}["cn2"] in map(date, range(27, 34))
    assert sorted(c[:3] if c[1] == "decay" else c for c in changes) == [
        ("cn1", "step", -12, date(10)),
        ("cn1", "step", 14, date(25)),
        *((f"cn{host}", "step", -7, date(50)) for host in range(10, 14)),
        ("cn2", "decay", -5),
        ("cn3", "decay", -5),
        ("cn3", "step", -10, date(40)),
        ("cn4", "intermittent", -10, date(9)),
        ("cn5", "intermittent", -15, date(1)),
    ]
    text = printed(path)
    assert "step         cn[10-13]: 4 hosts, by " in text and "BIOS went from 1 to 2\n" in text
    assert "slow in 30 of 60 surveys" in text and "latest       cn6 is 30." in text


def test_a_staged_update_of_hosts_surveyed_one_at_a_time_is_the_fleets():
    shares, day = steady(21, 40, noise=0.001), 14 + 6 * (np.arange(21) % 3)
    shares[np.arange(40) >= day[:, None]] *= 0.92
    path = import_nights(shares, bios=lambda host, night: 1 + (night >= day[host]), rolling=True)
    result = history.analyse(path)
    (step,) = result.fleet
    assert (round(100 * step.change), step.since[:10], result.hosts) == (-8, date(20), [])
    assert step.changed["bios_version"]["hosts"] == 7 and result.timeline.round_count == 40


def test_most_of_a_fleet_slow_sundays_and_the_morning_after_an_update(printed):
    shares = steady(20, 42, noise=0.003)
    shares[:11, 18:] *= 0.94
    shares[:, 1::7] *= 0.9
    shares[:, 41] *= 0.92
    path = import_nights(shares, bios=lambda _, night: 1 + (night == 41))
    result = history.analyse(path)
    assert [(c.kind, round(100 * c.change), c.since[:10], c.host_count) for c in result.fleet] == [
        ("intermittent", -10, date(1), 20),
        ("step", -6, date(18), 11),
    ]
    assert result.hosts == [] and len(result.latest) == 20
    assert "before, and BIOS went from 1 to 2 on 20 hosts.\n" in printed(path)


def test_just_under_half_a_fleet_is_named_host_by_host():
    shares = steady(60, 40, noise=0.004)
    shares[:28, 20:] *= 0.94
    changes = set(found(import_nights(shares)))
    assert changes == {(f"cn{host}", "step", -6, date(20)) for host in range(28)}


def test_the_latest_loss_of_a_host_is_not_that_of_its_unluckiest_domain():
    def survey(path, rates):
        return import_rows([row("a", rate, f"numa{n}") for n, rate in enumerate(rates)], path)

    before = survey("before.h5", [100] * 3)
    assert history.analyse([before, survey("all.h5", [91, 90, 88])]).latest == {"a": -0.1}
    assert history.analyse([before, survey("one.h5", [93, 93, 60])]).latest == {"a": -0.4}


def test_a_lone_host_and_a_decaying_fleet():
    shares = steady(1, 30, noise=0.002)
    shares[0, 12:] *= 0.9
    assert found(import_nights(shares)) == [("cn0", "step", -10, date(12))]
    ((*decay, _),) = found(import_nights(steady(5, 40) * np.linspace(1, 0.94, 40)))
    assert decay == [None, "decay", -6]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rolling", [False, True])
def test_dips_that_retests_clear_are_intermittent(seed, rolling):
    """Any host has one now and then. Those of cn3 come on every other night."""
    shares, draw = steady(12, 30, seed), np.random.default_rng(seed)
    dips = draw.random(shares.shape) < 0.03
    dips[3] = np.arange(30) % 2
    rows = [
        row(
            f"cn{host}",
            share * (80 if dips[host, night] and attempt == 1 else 100),
            attempt=attempt,
            run=1 + 12 * night + rolling * host,
            start_time=f"{date(night)}T02:{rolling * host:02}:00Z",
        )
        for (host, night), share in np.ndenumerate(shares)
        for attempt in (1, 2, 3)
    ]
    path = import_rows(rows)
    assert found(path) == [("cn3", "intermittent", -20, date(1))]
    assert history.analyse(path).hosts[0].slow_surveys == 15


@pytest.mark.parametrize("seed", SEEDS)
def test_a_step_of_the_printed_size_is_named_among_hosts_that_wander(printed, seed):
    walk = np.random.default_rng(seed + 1000).normal(0, 0.0015, (100, 120)).cumsum(1)
    shares = steady(100, 120, seed) * np.exp(walk)
    result = json.loads(printed(import_nights(shares), "--format", "json"))
    (least,) = result["detectable"]
    assert result["hosts"] == [] and 0.02 < least["step"] < 0.05 < least["decay"]
    assert f"a step of over {least['step']:.1%} would have been seen" in printed("nights.h5")
    shares[:5, 60:] *= 0.93
    shares[5:15, -5:] *= 1 - least["step"]
    named = {(host, kind, since) for host, kind, _, since in found(import_nights(shares))}
    clean = {(f"cn{host}", "step", date(60)) for host in range(5)}
    assert clean <= named and 8 <= len(named - clean) <= 10
    assert {host for host, _, _ in named} <= {f"cn{host}" for host in range(15)}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("count", [3, 4, 6])
def test_among_few_hosts_those_that_moved_are_named(seed, count):
    shares, movers = steady(count, 45, seed, noise=0.003), range(count // 2 + 1)
    for host in movers:
        shares[host, 12 + 6 * host :] *= 0.92
    steps = [(f"cn{n}", "step", pytest.approx(-8, abs=1), date(12 + 6 * n)) for n in movers]
    assert sorted(found(import_nights(shares))) == steps
    shares[:, 38:] *= 0.95
    fleet, *hosts = found(import_nights(shares))
    assert fleet == (None, "step", pytest.approx(-5, abs=1), date(38)) and sorted(hosts) == steps


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("count", [3, 6, 30])
def test_a_host_whose_peers_get_faster_has_lost_nothing(seed, count):
    shares = steady(count, 60, seed, noise=0.003)
    shares[1:] *= np.linspace(1, 1.07, 60)
    assert [change for change in found(import_nights(shares)) if change[2] < 0] == []


@pytest.mark.parametrize("has_probe", [True, False])
def test_a_latency_is_worse_when_it_rises(printed, has_probe):
    """No import has latencies, so those of a file's bandwidths are made into some."""
    times, usual = steady(8, 30, noise=0.01), np.ones((8, 30))
    times[1, 12:] *= 1.5
    times[2, 2::7] *= 2
    times[3, 20:] *= 1.05  # under the least change of a latency
    times[4, 15:] /= 1.25
    if not has_probe:
        usual[5, 1::4] = 1.6  # its partners were further away
    with h5py.File(import_nights(times * usual), "r+") as file:
        seen = file["observations"]
        names = file[seen["quantity"].attrs["names"]]
        is_figure = names.asstr()[:][seen["quantity"][:]] == "bandwidth"
        names[seen["quantity"][:][is_figure][0]] = "network_latency"
        if not has_probe:
            seen["measurement"][:] = -1
            seen["expected"][is_figure] = 1e11 * usual.ravel()
    changes = [("cn2", "intermittent", -100, 2), ("cn1", "step", -50, 12), ("cn4", "step", 20, 15)]
    assert found("nights.h5") == [
        (host, kind, pytest.approx(size, abs=3), date(night)) for host, kind, size, night in changes
    ]
    text = printed("nights.h5")
    assert "cn1: numa0 network latency rose" in text and "cn4: numa0 network latency fell" in text
    assert "% high in 4 of 30" in text and "In network latency, a step of over 1" in text


@needs_shared
def test_real_histories():
    def changes(name):
        bws("import", "-o", f"{name}.h5", SHARED / "history" / f"{name}.csv")
        return found(f"{name}.h5")

    bw0 = ("bw0", "step", pytest.approx(-8.9, abs=1), "2024-07-27")
    bw2 = ("bw2", "step", pytest.approx(-7.4, abs=1), "2024-08-01")
    assert changes("three-vms") == [bw0, bw2]
    twelve = changes("twelve-vms")
    assert all(step in twelve for step in (bw0, bw2, ("bw1", "step", -8, "2023-12-22")))
    assert not [each for each in twelve if each[0] is None or each[:2] == ("dw1", "decay")]


def test_a_change_while_a_host_was_away_is_a_step():
    shares = steady(6, 160, noise=0.01)
    shares[1] *= np.interp(range(160), [25, 135], [1, 0.88])
    shares[1, 30:130] = np.nan
    assert found(import_nights(shares)) == [("cn1", "step", pytest.approx(-12, abs=1), date(130))]


def test_busy_nights_and_another_kernel_are_no_loss(printed):
    shares = steady(6, 30)
    shares[1, 1::3] *= 0.5
    shares[:, 29] *= 0.8
    load = {"other_load_cores": lambda host, night: 3 * (host == 1 and night % 3 == 1)}
    path = import_nights(shares, **load, kernel_id=lambda _, night: f"k{night // 29}")
    result = history.analyse(path)
    assert (result.hosts, result.fleet, result.latest) == ([], [], {})
    assert "latest figures of cn[0-5] are not compared" in printed(path)


def test_files_folders_and_merges_tell_the_same_story(printed):
    Path("year/old").mkdir(parents=True)
    for night in range(8):
        rows = ["host,device,access,working_set_bytes,bandwidth_bytes_per_s,attempt"]
        for host in ("a", "b", "c", "=d" if night % 2 else "=d.example.edu"):
            rate = (90 if night > 3 else 100) * (0.8 if "=" in host and night > 2 else 1)
            # The profile changes, and the first attempt is an unlucky one.
            for access in ["copy", "read", "write", *(["triad"] if night > 4 else [])]:
                rows += [
                    f"{host},numa0,{access},1GiB,{r} GB/s,{n}"
                    for n, r in enumerate([night + 1, rate, rate], 1)
                ]
        labels = ["--label", f"image={'ab'[night > 3]}", "--label", f"night={night}"]
        path = f"year/{'old/' * (night % 2)}{9 - night}.h5"
        bws("import", "-o", path, "--start-time", date(night), *labels, "-", input="\n".join(rows))
    bws("merge", "-o", "all.h5", *Path("year").rglob("*.h5"))
    expected = [(None, "step", -10, date(4)), ("=d", "step", -20, date(3))]
    assert found("year") == found("all.h5") == found("all.h5", "year") == expected
    fleet, host = csv.DictReader(io.StringIO(printed("year", "--format", "csv")))
    assert fleet["changed"] == "label image went from a to b on 4 hosts"
    assert (host["host"], host["change"], host["survey"]) == ("'=d", "-0.2", "6.h5")


def test_real_and_released_surveys_are_read(printed, two_domains, without_cohorts):
    flags = ["run", "--profile", "quick", "--size", "1GiB", "-o"]
    call(SIM, *flags, "a.h5", env={"SIM_TOPOLOGY": two_domains, "BWSURVEY_HOST": "n1"})
    slow = {"SIM_TOPOLOGY": two_domains, "BWSURVEY_HOST": "n1", "SIM_FAULTS": "n1:numa1:slow:0.5"}
    call(SIM, *flags, "b.h5", env=slow)
    assert history.analyse(["b.h5", "a.h5"]).latest == {"n1": pytest.approx(-0.5, abs=0.01)}
    text = printed(*(ROOT / "tests/data").glob("*.h5"), without_cohorts)
    assert "It takes 6 comparable surveys" in text


def test_the_progress_bar_is_for_terminals_only(capsys, monkeypatch):
    path = import_nights(steady(3, 2))
    assert main([path]) == 0 and capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main([path]) == 0 and f"\rreading [{'#' * 30}] 1 of 1" in capsys.readouterr().err


def test_bad_input_is_named(printed, real_survey):
    Path("empty").mkdir()
    Path("text.h5").write_text("host\n")
    with h5py.File(shutil.copy(import_nights(steady(3, 2)), "torn.h5"), "r+") as file:
        file["measurements/run"][0] = 7
    assert "the folder empty has no survey" in printed("empty", code=2)
    assert "text.h5: it is not an HDF5 file" in printed(real_survey, "text.h5", code=2)
    assert "torn.h5: its tables disagree" in printed("torn.h5", code=2)
    assert "No survey has a figure from memory" in printed(real_survey)


def test_host_lists_fold_as_check_folds_them():
    names = ["cn9", "cn10", "cn11", "cn13", "gpu08", "gpu09", "gpu10", "login", "r1n1", "r2n1", "7"]
    rows = "".join(f"{name},numa0,read,1000,,failed\n" for name in names)
    header = "host,device,access,working_set_bytes,bandwidth_bytes_per_s,status\n"
    bws("import", "-o", "s.h5", "-", input=header + rows)
    folded = bws("check", "s.h5", "--format", "hostlist", code=1).stdout.strip()
    assert hostlists.fold(names) == folded == "7,cn[9-11,13],gpu[08-10],login,r1n1,r2n1"
    assert hostlists.brief([f"n{2 * n}" for n in range(9)], 12) == "n[0,2,4,6] and 5 more"
