import contextlib
import os
import shutil
from pathlib import Path

import h5py
import pytest
import slurm_cluster
from harness import BWSURVEY, ROOT, TINY, bws, make_topology

# For each marker that states a need, whether this machine meets it, and what to say if not.
NEEDS = {
    "root": (os.geteuid() == 0, "it needs root"),
    "two_cpus": (len(os.sched_getaffinity(0)) >= 2, "it needs two CPUs"),
    "no_gpu": (not Path("/proc/driver/nvidia").exists(), "there is an NVIDIA driver"),
}
FIXTURE_MARKERS = {"running_slurm": "slurm", "real_survey": "hardware"}
# The tests of these files are `quick`, except those with a marker of NOT_QUICK.
QUICK_FILES = {
    *["test_check.py", "test_cohorts.py", "test_incidents.py", "test_pick.py", "test_plan.py"],
    *["test_accept.py", "test_released_files.py", "test_tables.py", "test_import_benchmarks.py"],
    *["test_layers.py", "test_wording.py"],
}
NOT_QUICK = {"slurm", "launcher", "hardware", "root", "alone"}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    assert BWSURVEY.exists(), "build first: scripts/test does, or set BWS_BUILD"
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def high_priority():
    """For jobs with a deadline of seconds, whose start the tests beside them must not hold up."""
    usual = os.getpriority(os.PRIO_PROCESS, 0)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, usual - 10)
    yield
    os.setpriority(os.PRIO_PROCESS, 0, usual)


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


def pytest_ignore_collect(collection_path, config):
    """The other files take seconds to import, and need packages that `quick` does not install."""
    if config.option.markexpr != "quick" or not collection_path.match("test_*.py"):
        return None
    return (
        collection_path.name not in QUICK_FILES and "mark.quick" not in collection_path.read_text()
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in FIXTURE_MARKERS.keys() & item.fixturenames:
            item.add_marker(FIXTURE_MARKERS[fixture])
        markers = {marker.name for marker in item.iter_markers()}
        if item.path.name in QUICK_FILES and not markers & NOT_QUICK:
            item.add_marker("quick")


def pytest_runtest_setup(item):
    for marker, (is_met, reason) in NEEDS.items():
        if item.get_closest_marker(marker) and not is_met:
            pytest.skip(reason)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if any("slurm" in report.keywords for report in skipped) and (why := slurm_cluster.why_not()):
        terminalreporter.write_sep("!", f"THE SLURM TESTS WERE SKIPPED: {why}", red=True, bold=True)
