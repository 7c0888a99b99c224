import os
import shutil
from pathlib import Path

import h5py
import pytest
import xarray
from harness import SIM, TINY, bws, call, hosts, make_topology, measurements, mpirun_hosts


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
    for length in (0, 5, 60):
        Path("b.journal").write_bytes(killed_job[1].read_bytes()[:length])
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


def test_usage(real_survey):
    shutil.copy(real_survey, "s.h5")
    os.mkdir("empty")
    assert "-o FILE" in bws("merge", "s.h5", code=2).stderr
    assert "--force" in bws("merge", "-o", "s.h5", "s.h5", code=2).stderr
    assert "holds no" in bws("merge", "-o", "m.h5", "empty", code=2).stderr
    assert Path("s.h5").read_bytes() == real_survey.read_bytes()
