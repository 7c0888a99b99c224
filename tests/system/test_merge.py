import os
import random
import shutil
from pathlib import Path

import h5py
import pytest
import xarray
from fleets import import_rows, row
from harness import SIM, TINY, bws, bws_json, call, hosts, make_topology, measurements, mpirun_hosts


@pytest.fixture(scope="module")
def one_domain(tmp_path_factory):
    return make_topology(tmp_path_factory.mktemp("one") / "t.xml", "[numa(memory=9GB)] core:1 pu:1")


@pytest.fixture(scope="module")
def killed_job(tmp_path_factory, one_domain):
    """The journals of hosts a and b, each killed in its third measurement."""
    folder = tmp_path_factory.mktemp("killed")
    command = mpirun_hosts("ab", "run", *TINY, "--label", "k=v", "--journal", "j", "-o", "s.h5")
    call(
        *command,
        cwd=folder,
        code=None,
        env={"SIM_FAULTS": "*:*:rank:9:2", "SIM_TOPOLOGY": one_domain},
    )
    return sorted((folder / "j").iterdir())


def test_racks_are_joined_and_a_host_twice_keeps_both_runs(one_domain):
    for name, host, share in [("first", "a", 0.5), ("second", "b", 1), ("third", "a", 0.8)]:
        env = {"BWSURVEY_HOST": host, "SIM_FAULTS": f"*:*:slow:{share}", "SIM_TOPOLOGY": one_domain}
        call(SIM, "run", *TINY, "--access", "read", "-o", f"{name}.h5", env=env)
    bws("merge", "-o", "two.h5", "third.h5", "first.h5")
    bws("merge", "-o", "all.h5", "two.h5", "second.h5")
    rows = [
        (r["host"], r["run"], round(r["bandwidth_bytes_per_s"] / 1e9))
        for r in measurements("all.h5")
    ]
    assert rows == [("a", 1, 50), ("a", 3, 80), ("b", 2, 100)]
    with xarray.open_dataset("all.h5") as survey:
        assert (survey.bandwidth / 1e9).round().values.ravel().tolist() == [80, 100]
        assert survey.attrs["complete"] == 1
    with h5py.File("all.h5") as survey:
        assert len(survey["samples/bytes"]) == sum(r["samples"] for r in measurements("all.h5"))


def merged_causes(*inputs, options=()):
    bws("merge", "--force", "-o", "m.h5", *inputs)
    judged = bws_json("check", "m.h5", *options, code=(0, 1))["hosts"]
    return {h["host"]: h["findings"][0]["cause"] for h in judged if h["verdict"] != "ok"}


@pytest.mark.parametrize("speed", [50, None], ids=["slow", "failed"])
def test_a_fault_stands_until_a_later_run_measures_that_device(speed):
    def survey(path, device, **speeds):
        return import_rows([row(n, speeds.get(n, 100), device) for n in "abcde"], path)

    faulty, gpus = survey("1.h5", "numa0", c=speed), survey("2.h5", "gpu0")
    assert merged_causes(faulty, gpus) == {"c": "not_retested"}
    assert bws("pick", "m.h5", "--need", "4").stdout == "a,b,d,e\n"
    assert ("c" in merged_causes(faulty, gpus, options=["--tolerance", "60%"])) == (speed is None)
    assert merged_causes(faulty, survey("3.h5", "numa0"), gpus) == {}


def test_a_fade_stands_until_a_later_soak_is_as_long():
    def survey(path, *options, faults=""):
        names = ["cn1", "cn2", "cn3", "cn4"]
        command = mpirun_hosts(names, "run", "--access", "read", "-o", path, *options)
        call(*command, env={"SIM_FAULTS": faults, "SIM_PACE": 0.001})
        return path

    faded = survey("1.h5", "--soak", "5m", faults="cn1:*:fade:0.7")
    assert merged_causes(faded) == {"cn1": "fades"}
    assert merged_causes(faded, survey("2.h5")) == {"cn1": "not_retested"}
    assert "run 1 found it slow (fades)" in bws("check", "m.h5").stdout
    assert merged_causes(faded, survey("3.h5", "--soak", "2m")) == {"cn1": "not_retested"}
    assert merged_causes(faded, survey("4.h5", "--soak", "5m"), survey("5.h5")) == {}


def test_a_run_is_taken_once():
    a, b = import_rows([row("a", 100)], "a.h5"), import_rows([row("b", 90)], "b.h5")
    bws("merge", "-o", "both.h5", "--expect-hosts", "c", a, b)
    assert "each run is taken once" in bws("merge", "-o", "m.h5", a, b, "both.h5", a).stderr
    assert [(r["host"], r["run"]) for r in measurements("m.h5")] == [("a", 1), ("b", 2)]
    assert hosts("m.h5")["c"]["status"] == "missing"
    Path(a).rename("first.h5")
    import_rows([row("a", 80)], "a.h5")  # by the same command, and with no start either
    assert "once" not in bws("merge", "-o", "n.h5", "first.h5", "a.h5").stderr
    assert len(measurements("n.h5")) == 2


def test_journals_add_nothing_to_a_file_that_holds_them(killed_job):
    bws("merge", "-o", "file.h5", *killed_job)
    bws("merge", "-o", "m.h5", *killed_job, "file.h5")
    assert measurements("m.h5") == measurements("file.h5")
    bws("merge", "-o", "b.h5", killed_job[1])
    bws("merge", "-o", "n.h5", *killed_job, "b.h5")
    assert len(measurements("n.h5")) == len(measurements("file.h5"))
    assert [host["status"] for host in bws_json("show", "n.h5")["hosts"]] == ["stopped"] * 2


def test_journals_become_one_incomplete_run(killed_job):
    bws("merge", "-o", "m.h5", *killed_job, killed_job[0])
    assert [(r["host"], r["run"]) for r in measurements("m.h5")] == [("a", 1)] * 2 + [("b", 1)] * 2
    with h5py.File("m.h5") as survey:
        assert survey.attrs["complete"] == 0 and len(survey["labels/key"]) == 1


def test_a_host_that_left_no_journal_is_missing(killed_job):
    bws("merge", "-o", "m.h5", killed_job[0])
    assert [host["status"] for host in hosts("m.h5").values()] == ["stopped", "missing"]


def test_a_torn_last_record_is_dropped(killed_job):
    whole = killed_job[1].read_bytes()
    for torn in (whole[:-1], whole[:-60], whole[:-30] + bytes(30)):
        Path("b.journal").write_bytes(torn)
        bws("merge", "--force", "-o", "m.h5", "b.journal")
        assert [row["access"] for row in measurements("m.h5")] == ["copy"]
    Path("b.journal").write_bytes(whole + bytes(100))
    bws("merge", "--force", "-o", "m.h5", "b.journal")
    assert len(measurements("m.h5")) == 2


def test_a_journal_torn_in_its_first_record_does_not_stop_the_others(killed_job):
    for length, zeros in [(0, 0), (5, 0), (60, 0), (0, 4096), (5, 4096), (60, 4096)]:
        Path("b.journal").write_bytes(killed_job[1].read_bytes()[:length] + bytes(zeros))
        assert (
            "adds nothing"
            in bws("merge", "--force", "-o", "m.h5", killed_job[0], "b.journal").stderr
        )
        assert "no whole record" in bws("merge", "-o", "n.h5", "b.journal", code=2).stderr


@pytest.mark.parametrize(("at", "cause"), [(17, "newer format"), (21, "damaged"), (60, "damaged")])
def test_a_damaged_journal_is_refused(killed_job, at, cause):
    damaged = bytearray(killed_job[1].read_bytes())
    damaged[at] ^= 3
    Path("b.journal").write_bytes(damaged)
    assert cause in bws("merge", "-o", "m.h5", "b.journal", code=2).stderr
    assert not Path("m.h5").exists()


@pytest.fixture(scope="module")
def noisy_fleet(tmp_path_factory):
    """3,000 hosts about 100 GB/s with 3% of noise, and three of another model."""
    chance = random.Random(1)
    rows = [row(f"cn{i}", chance.gauss(100, 3)) for i in range(3000)]
    rows += [row(f"fat{i}", 200 + i, model="other") for i in range(3)]
    return import_rows(rows, tmp_path_factory.mktemp("noisy") / "fleet.h5")


@pytest.mark.parametrize(
    ("host", "model"), [("cn7", "cpu"), ("new", "cpu"), ("fat0", "other"), ("new", "other")]
)
def test_a_baseline_cut_for_one_host_judges_it_as_the_whole_does(noisy_fleet, host, model):
    bws("merge", "--baseline-for", host, "-o", "cut.h5", noisy_fleet)
    assert len(hosts("cut.h5")) <= 101 + 3 + 3  # the samples, the host and its two neighbours
    now = import_rows([row(host, 70, model=model)])
    whole, cut = (
        bws_json("check", now, "--baseline", baseline, code=1)["hosts"][0]
        for baseline in (noisy_fleet, "cut.h5")
    )
    assert cut["verdict"] == whole["verdict"] == "slow"
    assert cut["detectable_loss"] == pytest.approx(whole["detectable_loss"], abs=0.01)
    expected = [each["findings"][0]["expected_bytes_per_s"] for each in (whole, cut)]
    assert expected[1] == pytest.approx(expected[0], rel=0.0005)


def test_a_cut_baseline_keeps_the_hosts_latest_run_with_its_labels(one_domain):
    for name, share in [("first", 0.5), ("second", 0.8)]:
        env = {"BWSURVEY_HOST": "a", "SIM_FAULTS": f"*:*:slow:{share}", "SIM_TOPOLOGY": one_domain}
        call(SIM, "run", *TINY, "--label", f"k={name}", "-o", f"{name}.h5", env=env)
    bws("merge", "--baseline-for", "a", "-o", "cut.h5", "first.h5", "second.h5")
    assert {round(r["bandwidth_bytes_per_s"] / 1e9) for r in measurements("cut.h5")} == {80}
    with h5py.File("cut.h5") as survey:
        assert len(survey["runs/run"]) == len(survey["labels/key"]) == 1


def test_a_baseline_with_nothing_to_compare_with_is_not_cut():
    failed = import_rows([row("a", None)])
    assert "no measurement" in bws("merge", "--baseline-for=b", "-o", "c.h5", failed, code=2).stderr


def test_usage(real_survey):
    shutil.copy(real_survey, "s.h5")
    os.mkdir("empty")
    assert "-o FILE" in bws("merge", "s.h5", code=2).stderr
    assert "--force" in bws("merge", "-o", "s.h5", "s.h5", code=2).stderr
    assert "holds no" in bws("merge", "-o", "m.h5", "empty", code=2).stderr
    assert Path("s.h5").read_bytes() == real_survey.read_bytes()
