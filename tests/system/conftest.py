import os

import pytest
import slurm_cluster
from harness import BWSURVEY, TINY, bws, make_topology

NO_SLURM = pytest.StashKey[str]()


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


@pytest.fixture(scope="session")
def two_domains(tmp_path_factory):
    path = tmp_path_factory.mktemp("topology") / "two.xml"
    return make_topology(path, "pack:2 [numa(memory=64GB)] l3:1(size=32MB) core:1 pu:1")


@pytest.fixture(scope="session")
def running_slurm(request):
    reason = slurm_cluster.why_not()
    if reason and os.environ.get("CI"):
        pytest.fail(f"the Slurm tests must run in CI: {reason}")
    if reason:
        request.config.stash[NO_SLURM] = reason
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


def pytest_collection_modifyitems(items):
    for item in items:
        if "running_slurm" in item.fixturenames:
            item.add_marker(pytest.mark.slurm)


def pytest_terminal_summary(terminalreporter, config):
    if NO_SLURM in config.stash:
        banner = f"THE SLURM TESTS WERE SKIPPED: {config.stash[NO_SLURM]}"
        terminalreporter.write_sep("!", banner, red=True, bold=True)
