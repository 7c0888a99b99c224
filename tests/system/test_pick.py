import random
from pathlib import Path

import pytest
from batch_jobs import exit_code_of_job
from fleets import fleet, import_rows, row
from harness import ROOT, SIM, bws, bws_json, call


def pick(survey, need, *options, **more):
    return bws("pick", survey, "--need", need, *options, **more)


def test_findings_and_then_the_slowest_are_dropped():
    survey = fleet(8, cn2=70, cn4=99, cn5=None, cn8=101)
    done = pick(survey, 5)
    assert done.stdout == "cn[1,3,6-8]\n"
    assert "slow: cn2" in done.stderr and "missing: cn5" in done.stderr
    assert pick(survey, 2, "--format", "hostfile").stdout == "cn1\ncn8\n"
    assert bws_json("pick", survey, "--need", 1) == {"hosts": ["cn8"]}


def test_without_a_count_it_gives_every_sound_host():
    survey = import_rows(
        [row("cn0", 9, model="new"), *(row(f"cn{i}", 100) for i in range(1, 5)), row("cn5", 70)]
    )
    assert bws("pick", survey).stdout == "cn[0-4]\n"
    assert bws("pick", survey, "--strict").stdout == "cn[1-4]\n"


def test_with_too_few_it_prints_none():
    done = pick(fleet(5, cn2=70), 5, code=1)
    assert done.stdout == "" and "5 needed, and 4 of 5" in done.stderr


def test_unjudged_hosts_come_last_and_with_a_warning():
    survey = import_rows([row("cn0", 500, model="new"), *(row(f"cn{i}", 100) for i in (1, 2, 3))])
    assert pick(survey, 3).stdout == "cn[1-3]\n"
    done = pick(survey, 4)
    assert done.stdout == "cn[0-3]\n" and "unjudged: cn0" in done.stderr
    assert pick(survey, 4, "--strict", code=1).stdout == ""


def test_a_busy_host_is_taken_only_where_it_kept_its_speed():
    rows = [row(f"cn{i}", 100, other_load_cores=0) for i in range(1, 5)]
    busy = [row("cn5", 30, other_load_cores=4), row("cn6", 99, other_load_cores=4)]
    done = bws("pick", import_rows(rows + busy))
    assert done.stdout == "cn[1-4,6]\n" and "left out as unjudged: cn5 (busy)" in done.stderr
    pick("fleet.h5", 6, code=1)


def test_a_slower_group_only_fills_the_need():
    survey = fleet(12, **{f"cn{i}": 88 for i in range(1, 6)})
    assert bws("pick", survey).stdout == "cn[6-12]\n"
    done = pick(survey, 8)
    assert done.stdout == "cn[1,6-12]\n" and "although unjudged: cn1 (slower_group)" in done.stderr


def test_inside_a_job_it_warns_of_another_jobs_survey():
    call(SIM, "run", "--access", "copy", "-o", "s.h5", env={"SLURM_JOB_ID": 7})
    assert "another job, 7" in bws("pick", "s.h5", env={"SLURM_JOB_ID": 8}).stderr
    for env in ({"SLURM_JOB_ID": 7}, {}):
        assert "job" not in bws("pick", "s.h5", env=env).stderr


def test_hosts_are_ranked_within_their_own_kind():
    speeds = {"a1": 100, "a2": 100, "a3": 100, "b1": 500, "b2": 490, "b3": 500}
    survey = import_rows([row(host, speed, model=host[0]) for host, speed in speeds.items()])
    assert pick(survey, 5).stdout == "a[1-3],b[1,3]\n"


def test_it_keeps_to_the_allocation_and_its_order_and_minds_the_batch_host():
    survey = fleet(9, cn7=70)
    job = {"SLURM_JOB_NODELIST": "cn[7-9,2-3],unsurveyed"}
    done = pick(survey, 4, env=job)
    assert done.stdout == "cn[8-9,2-3]\n" and "batch host cn7" in done.stderr
    assert "batch host" not in pick(survey, 4, env={**job, "SLURMD_NODENAME": "cn8"}).stderr
    pick(survey, 5, env=job, code=1)


@pytest.mark.parametrize("options", [["--need", "0"], ["--need=-1"], ["--need", "2.5"]])
def test_a_bad_need_is_refused(options):
    done = bws("pick", fleet(3), *options, code=2)
    assert "--need" in done.stderr and not done.stdout


def random_host_list(chance):
    def numbers():
        first = chance.choice([0, 1, 7, 8, 9, 98, 99, 998])
        text = f"{first:0{chance.choice([1, 1, 2, 3])}}"
        last = f"{first + chance.randint(0, 3):0{len(text)}}"
        return chance.choice([text, f"{text}-{last}"])

    def brackets():
        return f"[{','.join(numbers() for _ in range(chance.randint(1, 3)))}]"

    def pattern():
        prefix = chance.choice(["cn", "cn", "b04-", "c0", "x1y", "gpu.a_"])
        plain = f"{chance.randint(0, 11):0{chance.randint(1, 3)}}"
        return prefix + chance.choice(["", plain, brackets(), f"{brackets()}_b{brackets()}"])

    return ",".join(pattern() for _ in range(chance.randint(1, 4)))


def test_host_lists_are_read_and_written_as_slurm_does(slurm):
    def expand(lists):
        script = 'for list; do scontrol show hostnames "$list" | xargs; done'
        lines = slurm.call("bash", "-c", script, "bash", *lists).stdout.splitlines()
        return [list(dict.fromkeys(line.split())) for line in lines]

    chance = random.Random(1)
    lists = [random_host_list(chance) for _ in range(30)]
    expanded = expand(lists)
    survey = import_rows([row(name, 100) for name in {n for names in expanded for n in names}])
    written = []
    for text, names in zip(lists, expanded, strict=True):
        job = {"SLURM_JOB_NODELIST": text}
        assert pick(survey, len(names), "--format", "hostfile", env=job).stdout.split() == names
        written.append(pick(survey, len(names), env=job).stdout.strip())
    assert expand(written) == expanded


def preflight(slurm, need, *options, code=0, shown="SLURMD_NODENAME", **settings):
    job = [ROOT / "slurm/preflight.sbatch", need, "printenv", shown]
    env = {"BWSURVEY": SIM, "SIM_FAULTS": "n1:*:slow:0.7", "SIM_PACE": 0.002} | settings
    submit = ["-N4", "-o", "job.out", "-e", "job.err"]
    assert exit_code_of_job(slurm, *submit, *options, *job, env=env) == code
    return sorted(Path("job.out").read_text().split()), Path("job.err").read_text()


def test_preflight_starts_the_job_on_the_sound_nodes(slurm):
    """The baseline has no network, like one from before that could be measured."""
    call(SIM, "run", "--profile", "quick", "-o", "old.h5", env={"SIM_PACE": 0.001})
    started_on, log = preflight(slurm, 3, "--ntasks-per-node=2", "--overcommit", BASELINE="old.h5")
    assert started_on == ["n2", "n2", "n3", "n3", "n4", "n4"], log
    assert "slow: n1" in log and "batch host n1" in log and "although" not in log


def test_preflight_takes_every_node_but_the_one_with_a_slow_link(slurm):
    started_on, log = preflight(slurm, "all", SIM_FAULTS="", SIM_NETWORK="2:sends:0.5")
    assert started_on == ["n1", "n2", "n4"], log


def test_preflight_can_leave_the_network_out_and_keeps_the_programs_environment(slurm):
    settings = {"SURVEY_NETWORK": "no", "SIM_NETWORK": "2:sends:0.5", "SCRIPT": "train.py"}
    printed, log = preflight(slurm, 3, shown="SCRIPT", **settings)
    assert printed == ["train.py"] * 3 and "starting on n[2-4]" in log
    assert "SURVEY_NETWORK is 'off'" in preflight(slurm, 3, code=2, SURVEY_NETWORK="off")[1]


def test_preflight_starts_nothing_on_too_few(slurm):
    started_on, log = preflight(slurm, 4, code=1)
    assert not started_on and "too few hosts" in log
