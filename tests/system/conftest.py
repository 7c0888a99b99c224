import os
import shutil

import h5py
import pytest
import slurm_cluster
from harness import BWSURVEY, ROOT, TINY, bws, make_topology


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    assert BWSURVEY.exists(), "build first: scripts/test does, or set BWS_BUILD"
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_survey(tmp_path_factory):
    """A small survey of this machine, as host cn7. Do not change it."""
    path = tmp_path_factory.mktemp("survey") / "real.h5"
    sizes = ["--size", "16KiB,1MiB", "--label", "rack=r1"]
    bws("run", *TINY[:2], *sizes, "-o", path, env={"BWSURVEY_HOST": "cn7"})
    return path


@pytest.fixture
def without_cohorts():
    """A survey that lacks the two tables which only plots use."""
    with h5py.File(shutil.copy(ROOT / "tests/data/format-1.h5", "bare.h5"), "r+") as survey:
        del survey["cohorts"], survey["figures"]
    return "bare.h5"


@pytest.fixture(scope="session")
def two_domains(tmp_path_factory):
    path = tmp_path_factory.mktemp("topology") / "two.xml"
    return make_topology(path, "pack:2 [numa(memory=64GB)] l3:1(size=32MB) core:1 pu:1")


@pytest.fixture(scope="session")
def running_slurm():
    reason = slurm_cluster.why_not()
    if reason and os.environ.get("CI"):
        pytest.fail(f"the Slurm tests must run in CI: {reason}")
    if reason:
        pytest.skip(reason)
    cluster = slurm_cluster.SlurmCluster()
    yield cluster
    cluster.stop()


@pytest.fixture
def slurm(running_slurm):
    running_slurm.wait_until_idle()
    yield running_slurm
    running_slurm.call("scancel", "--signal=KILL", "--full", "--user=root", code=None)
    running_slurm.call("scancel", "--user=root", code=None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "running_slurm" in item.fixturenames:
            item.add_marker(pytest.mark.slurm)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if any("slurm" in report.keywords for report in skipped) and (why := slurm_cluster.why_not()):
        terminalreporter.write_sep("!", f"THE SLURM TESTS WERE SKIPPED: {why}", red=True, bold=True)
