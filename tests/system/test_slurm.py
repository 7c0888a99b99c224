from pathlib import Path

import pytest
import xarray
from harness import BWSURVEY, ROOT, SIM, SRUN, TINY, bws_json, hosts, measurements, messages


@pytest.mark.hardware
def test_srun_surveys_two_nodes(slurm):
    slurm.call(*SRUN, "-N2", "--exclusive", BWSURVEY, "run", *TINY, "-o", "s.h5")
    for engine in ("netcdf4", "h5netcdf"):
        with xarray.open_dataset("s.h5", engine=engine) as survey:
            assert list(survey.host.values) == ["n1", "n2"]
            assert survey.bandwidth.sel(host="n2", device="numa0", access="copy").item() > 0
            assert survey.attrs["job_id"].isdigit()
    assert [path.name for path in Path().iterdir()] == ["s.h5"]


@pytest.mark.hardware
def test_a_bare_srun_uses_only_the_cpu_that_it_was_given(slurm):
    slurm.call(*SRUN, "-N2", BWSURVEY, "run", *TINY, "-o", "s.h5")
    assert {row["threads"] for row in measurements("s.h5")} == {1}


def test_the_wrong_mpi_flag_is_named_once_and_no_file_is_written(slurm):
    for flag in sorted({"--mpi=none", "--mpi=pmi2", "--mpi=pmix"} - {SRUN[1]}):
        done = slurm.call("srun", "-n2", flag, BWSURVEY, "run", *TINY, "-o", "s.h5", code=2)
        assert len(messages(done.stderr)) == 1
        assert SRUN[1] in messages(done.stderr)[0]
        assert not list(Path().iterdir())


def test_one_task_needs_no_mpi(slurm):
    slurm.call("srun", "-n1", "--mpi=none", SIM, "run", *TINY, "-o", "s.h5")
    assert list(hosts("s.h5")) == ["n1"]


def test_the_jobs_memory_limits_the_default_size(slurm):
    done = slurm.call("salloc", "--mem=400", "srun", SIM, "run", "--profile", "quick", "-o", "s.h5")
    assert "Slurm job's memory" in done.stderr
    assert max(row["working_set_bytes"] for row in measurements("s.h5")) == 256 << 20


def test_survey_sbatch(slurm):
    script = ROOT / "slurm/survey.sbatch"
    slurm.call("sbatch", "--wait", "-N3", script, *TINY, env={"BWSURVEY": SIM})
    (survey,) = Path().glob("bwsurvey-*.h5")
    assert list(hosts(survey)) == ["n1", "n2", "n3"]
    assert all(d["cores_owned"] == d["cores_total"] for d in bws_json("show", survey)["devices"])
