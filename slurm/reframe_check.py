"""A ReFrame check that passes when bwsurvey judges every node of its allocation ok.

reframe -c slurm/reframe_check.py -r [-S num_tasks=64] [-S baseline=/path/old.h5]
"""

# ReFrame has no type hints.
# mypy: disable-error-code="import-untyped, import-not-found, misc, untyped-decorator"

import json
import shlex
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.backends import getlauncher
from reframe.core.builtins import run_before, sanity_function, variable


def installed_program() -> str:
    """The one that was installed with this file, or else the one on PATH."""
    prefix, is_installed, _ = str(Path(__file__).resolve()).rpartition("/share/bwsurvey/slurm/")
    program = Path(f"{prefix}/bin/bwsurvey")
    return str(program) if is_installed and program.exists() else "bwsurvey"


@rfm.simple_test
class BandwidthSurvey(rfm.RunOnlyRegressionTest):
    bwsurvey = variable(str, value=installed_program())
    profile = variable(str, value="quick")
    baseline = variable(str, value="")
    mpi = variable(str, value="pmix")  # empty leaves the site's MpiDefault

    descr = "Memory bandwidth of every NUMA domain and GPU, against its peers"
    num_tasks = 0  # one on each idle node, or as --flex-alloc-nodes says
    num_tasks_per_node = 1
    exclusive_access = True
    time_limit = "20m"

    def __init__(self) -> None:
        self.valid_systems = ["*"]
        self.valid_prog_environs = ["*"]
        self.keep_files = ["survey.h5", "check.json"]

    @run_before("run")
    def set_commands(self) -> None:
        self.executable = shlex.quote(self.bwsurvey)
        self.executable_opts = ["run", "--profile", shlex.quote(self.profile), "-o", "survey.h5"]
        judging = ["--baseline", self.baseline] if self.baseline else []
        self.executable_opts += map(shlex.quote, judging)
        self.job.options += ["--mem=0"]
        # With --dont-restage, the last run's files would be taken for this one's.
        self.prerun_cmds = ["rm -rf survey.h5 survey.h5.journals"]
        (Path(self.stagedir) / "check.json").write_text("")
        if self.job.launcher.registered_name == "srun":
            self.job.options += ["--no-kill", "--no-requeue"]
            # ReFrame's own srun line would get none of the GPUs.
            common = shlex.quote(str(Path(self.prefix) / "bwsurvey-common.sh"))
            self.prerun_cmds += [f"MPI={shlex.quote(self.mpi)}", f"source {common}"]
            self.executable = " ".join(["mpi_step", *self.job.launcher.options, self.executable])
            self.job.launcher = getlauncher("local")()
        check = [self.bwsurvey, "check", "survey.h5", "--format", "json", *judging]
        self.postrun_cmds = [f"{shlex.join(check)} > check.json"]

    def result(self) -> Any:
        return json.loads((Path(self.stagedir) / "check.json").read_text() or "{}")

    @sanity_function
    def every_host_is_ok(self) -> Any:
        hosts = self.result().get("hosts", [])
        problems = [
            f"{host['host']} is {host['verdict']}: {host['findings'][0]['detail']}"
            for host in hosts
            if host["verdict"] != "ok"
        ]
        # ReFrame takes a message for a format string.
        message = "; ".join(problems[:10]).replace("{", "{{").replace("}", "}}")
        return sn.assert_true(hosts and not problems, msg=message or "there is no survey")

    @run_before("performance")
    def report_cohorts(self) -> None:
        for cohort in [] if self.is_dry_run() else self.result().get("cohorts", []):
            if cohort["decides"] and cohort["median_bytes_per_s"]:
                parts = [cohort[key] for key in ("model", "memory_kind", "device", "access")]
                name = " ".join(filter(None, parts)).replace(":", " ")
                median = sn.defer(cohort["median_bytes_per_s"] / 1e9)
                self.perf_variables[name] = sn.make_performance_function(median, "GB/s")
