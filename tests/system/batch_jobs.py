"""Waiting on the tests' Slurm, without the seconds that `sbatch --wait` sleeps between looks."""

import re
import time


def wait_for(condition):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.1)


def exit_code_of_job(slurm, *arguments, env):
    job = slurm.call("sbatch", "--parsable", *arguments, env=env).stdout.strip()
    wait_for(lambda: not slurm.call("squeue", "-h").stdout)
    found = re.search(r" ExitCode=(\d+):0", slurm.call("scontrol", "show", "job", job).stdout)
    return int(found[1])
