"""What can be checked of packaging/ and the schedulers' examples without those systems."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, MPIRUN, ROOT, TINY, bws, bws_json, call

pytestmark = pytest.mark.plain_build


@pytest.mark.parametrize(
    ("pattern", "statement"),
    [
        ("analysis/pyproject.toml", r'^version = "(.*)"'),
        ("packaging/easybuild/*.eb", r'^version = "(.*)"'),
        ("packaging/spack/**/package.py", r'^ +version\("(.*?)"'),
        ("packaging/apptainer/*.def", r"bwsurvey-([\d.]+)\.tar"),
        ("docs/install.md", r"bwsurvey[-/@](\d+\.\d+\.\d+)"),
    ],
)
def test_each_recipe_has_the_programs_version(pattern, statement):
    (path,) = ROOT.glob(pattern)
    versions = set(re.findall(statement, path.read_text(), re.MULTILINE))
    assert versions == {bws("--version").stdout.split()[1]}


@pytest.mark.hardware
def test_the_pbs_example_surveys_the_node_files_hosts_in_the_submitters_folder():
    Path("nodes").write_text("localhost\n")
    Path("submitted").mkdir()
    Path("mpirun").write_text(f'#!/bin/sh\nexec {MPIRUN[0]} "$@"\n')
    Path("mpirun").chmod(0o755)
    job = {"PBS_JOBID": "42.server", "PBS_NODEFILE": Path("nodes").resolve()}
    job |= {"PBS_O_WORKDIR": Path("submitted").resolve(), "BWSURVEY_HOST": "localhost"}
    job |= {"PATH": f"{Path.cwd()}:{BUILD}:{os.environ['PATH']}"}
    call(ROOT / "examples/pbs/survey.pbs", *TINY, "--devices", "cpu", env=job)
    shown = bws_json("show", "submitted/bwsurvey-42.h5")
    assert shown["complete"] and shown["runs"][0]["job_id"] == "42.server"
    assert [host["name"] for host in shown["hosts"]] == ["localhost"]


def test_pip_installs_the_python_package_from_the_root_of_the_repository():
    ignored = shutil.ignore_patterns("build", "*-info")
    for folder in ("analysis", "packaging"):
        shutil.copytree(ROOT / folder, f"source/{folder}", ignore=ignored)
    shutil.copy(ROOT / "pyproject.toml", "source")
    offline = ["--no-build-isolation", "--no-deps", "--no-index", "--no-compile"]
    call(sys.executable, "-m", "pip", "install", *offline, "--target", "site", "./source")
    version = bws("--version").stdout.split()[1]
    assert set(os.listdir("site")) == {"bin", "bwsurvey", f"bwsurvey-{version}.dist-info"}
    assert Path("site/bin/bwsurvey-report").exists() and Path("site/bwsurvey/py.typed").exists()
