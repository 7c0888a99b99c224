"""The .sbatch scripts of slurm/ pass off no old data as new, and hide no failure."""

import shutil
from pathlib import Path

import pytest
from batch_jobs import (
    ONE_PROBE,
    RULES,
    SCRIPTS,
    exit_code_of_job,
    finish,
    submit,
    wait_for,
    write_script,
)
from harness import SIM, call, hosts
from slurm_cluster import SEARCH_PATH

ARGUMENTS = {
    "survey": ONE_PROBE,
    "no-mpi": ONE_PROBE,
    "acceptance": ["rules.csv"],
    "preflight": [1, "touch", "started"],
}
WITH_MPI = ["survey", "acceptance", "preflight"]
ENV = {"BWSURVEY": SIM, "OUTPUT": "s.h5", "SIM_PACE": 0.002}


def job(name, *more, nodes=2):
    Path("rules.csv").write_text(RULES)
    return [f"-N{nodes}", "-o", "log", SCRIPTS / f"{name}.sbatch", *ARGUMENTS[name], *more]


def run(slurm, name, *more, **env):
    return exit_code_of_job(slurm, *job(name, *more), env=ENV | env)


def leave_journals():
    env = {"BWSURVEY_HOST": "n1", "SIM_FAULTS": "*:*:rank:9:2"}
    call(SIM, "run", "--profile", "quick", "-o", "s.h5", env=env, code=None)
    assert list(Path("s.h5.journals").iterdir())


@pytest.mark.parametrize("name", ARGUMENTS)
def test_an_output_that_exists_is_refused_before_measuring(slurm, real_survey, name):
    shutil.copy(real_survey, "s.h5")
    assert run(slurm, name, SIM_LOG="passes") == 2
    assert "s.h5 exists" in Path("log").read_text() and not Path("passes").exists()
    assert Path("s.h5").read_bytes() == real_survey.read_bytes()


@pytest.mark.parametrize("name", WITH_MPI)
def test_an_earlier_jobs_journals_are_not_merged(slurm, name):
    leave_journals()
    assert run(slurm, name, MPI="none") == 2
    assert "earlier survey" in Path("log").read_text()
    assert not Path("s.h5").exists() and not Path("started").exists()


def test_force_replaces_old_data_but_never_stands_on_it(slurm, real_survey):
    leave_journals()
    shutil.copy(real_survey, "s.h5")
    assert run(slurm, "survey", "--force", MPI="none") == 2
    assert list(hosts("s.h5")) == ["cn7"]
    assert run(slurm, "survey", "--force") == 0
    assert list(hosts("s.h5")) == ["n1", "n2"]


def test_an_acceptance_job_deletes_no_earlier_report(slurm):
    Path("s.json").write_text('{"passed": true}')
    assert run(slurm, "acceptance") == 2
    assert Path("s.json").read_text() == '{"passed": true}' and not Path("s.h5").exists()


@pytest.mark.parametrize("name", ["survey", "no-mpi"])
def test_a_job_that_measures_nothing_fails(slurm, name):
    assert run(slurm, name, SIM_FAULTS="*:*:crash:4") == 3
    assert "nothing was measured" in Path("log").read_text()


def test_a_survey_that_dies_fails_and_keeps_its_journals_results(slurm):
    assert run(slurm, "survey", "--access", "read", SIM_FAULTS="*:*:rank:9:1") == 3
    assert hosts("s.h5")["n1"]["status"] == "stopped"


@pytest.mark.parametrize("name", ["survey", "no-mpi", "acceptance"])
def test_a_survey_is_not_requeued(slurm, name):
    number = submit(slurm, "--hold", *job(name), env=ENV)
    assert " Requeue=0 " in slurm.call("scontrol", "show", "job", number).stdout


@pytest.mark.parametrize("name", WITH_MPI)
def test_the_job_outlives_a_node_that_fails(slurm, name):
    # The tasks linger after the survey, so that the node fails while their step runs.
    lingers = f'{SIM} "$@" || exit\n[[ $1 == run ]] || exit 0\n: >done-$SLURMD_NODENAME\n'
    lingers += "until [[ -e failed ]]; do sleep 0.1; done"
    number = submit(slurm, *job(name), env=ENV | {"BWSURVEY": write_script("lingers", lingers)})
    wait_for(lambda: len(list(Path().glob("done-*"))) == 2)
    slurm.call("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=test")
    try:
        Path("failed").touch()
        assert finish(slurm, number) == 0
        assert "JobState=COMPLETED" in slurm.call("scontrol", "show", "job", number).stdout
    finally:
        slurm.call("scontrol", "update", "NodeName=n2", "State=RESUME", code=None)
        # Otherwise Slurm 22.05 may pass over n2 for later jobs, although it shows it as idle.
        slurm.call("scontrol", "reconfigure")


@pytest.mark.parametrize("name", WITH_MPI)
def test_mpi_is_pmix_when_unset_and_the_sites_default_when_empty(slurm, name):
    write_script("bin/srun", 'echo "$*" >>steps; exit 1')
    both = 'unset MPI; "$@"; MPI= "$@"'
    command = ["salloc", "--exclusive", "bash", "-c", both, "-", *job(name)[3:]]
    slurm.call(*command, env=ENV | {"PATH": f"bin:{SEARCH_PATH}"}, code=None)
    unset, empty = Path("steps").read_text().splitlines()
    assert "--mpi=pmix" in unset and "--mpi" not in empty


def test_a_script_copied_alone_finds_the_rest_beside_the_installed_program(slurm):
    shutil.copytree(SCRIPTS, "usr/share/bwsurvey/slurm")
    program = write_script("usr/bin/bwsurvey", f'exec {SIM} "$@"')
    alone = shutil.copy(SCRIPTS / "survey.sbatch", "mine.sbatch")
    assert exit_code_of_job(slurm, alone, *ONE_PROBE, env=ENV | {"BWSURVEY": program}) == 0


@pytest.mark.parametrize("name", ["survey", "acceptance"])
def test_a_link_to_an_installed_script_finds_the_program_that_is_not_on_path(slurm, name):
    shutil.copytree(SCRIPTS, "opt/share/bwsurvey/slurm")
    write_script("opt/bin/bwsurvey", f'touch used; exec {SIM} "$@"')
    Path("mine.sbatch").symlink_to(f"opt/share/bwsurvey/slurm/{name}.sbatch")
    Path("rules.csv").write_text(RULES)
    assert exit_code_of_job(slurm, "mine.sbatch", *ARGUMENTS[name], env=ENV | {"BWSURVEY": ""}) == 0
    assert Path("used").exists()


def test_scripts_are_found_in_a_folder_with_spaces(slurm):
    folder = shutil.copytree(SCRIPTS, Path("my scripts"))
    job = [folder / "survey.sbatch", *ONE_PROBE, "--label", "path=/a b/c"]
    assert exit_code_of_job(slurm, *job, env=ENV) == 0
