"""What check's output says of the survey that it is about: its labels and its digest."""

import hashlib
import re
import shutil
from pathlib import Path

import pytest
from fleets import fleet
from harness import SIM, bws, bws_json, call

pytestmark = pytest.mark.quick


def labelled(path, hosts, *labels, day=1):
    rows = "".join(f"{host},numa0,copy,1GiB,100GB/s\n" for host in hosts)
    options = [f"--label={label}" for label in labels]
    text = f"host,device,access,working_set_bytes,bandwidth_bytes_per_s\n{rows}"
    bws("import", "-o", path, "--start-time", f"2025-03-0{day}", *options, "-", input=text)
    return path


def metrics(survey):
    return bws("check", survey, "--format", "prometheus", code=(0, 3)).stdout


def series(survey):
    return re.findall(r"^bwsurvey_(.*}) ", metrics(survey), re.MULTILINE)


def test_two_partitions_share_no_series():
    cpu, gpu = (series(labelled(f"{p}.h5", "abc", f"partition={p}")) for p in ("cpu", "gpu"))
    assert len(cpu) > 20 and all(name.endswith(',partition="cpu"}') for name in cpu)
    assert not set(cpu) & set(gpu)


@pytest.mark.parametrize(("options", "want"), [([], "gpu"), (["--label=partition=mine"], "mine")])
def test_a_run_records_slurms_partition_unless_it_is_given_one(two_domains, options, want):
    env = {"SLURM_JOB_PARTITION": "gpu", "SIM_TOPOLOGY": two_domains}
    call(SIM, "run", "--access", "read", "-o", "s.h5", *options, env=env)
    assert f'hosts{{verdict="ok",partition="{want}"}}' in series("s.h5")


def test_in_a_merged_file_a_host_has_the_labels_of_its_latest_run():
    labelled("1.h5", "a", "site=old", "gone=1", day=1)
    labelled("2.h5", "ab", "site=x", "rack=r1", day=2)
    labelled("3.h5", "c", "site=x", "rack=r2", day=3)
    labelled("4.h5", "d", day=4)
    bws("merge", "-o", "all.h5", "1.h5", "2.h5", "3.h5", "4.h5")
    assert set(series("all.h5")) >= {
        'hosts{verdict="ok",site="x"}',
        'detectable_loss_ratio{host="a",rack="r1",site="x"}',
        'detectable_loss_ratio{host="c",rack="r2",site="x"}',
        'detectable_loss_ratio{host="d"}',
    }


def test_any_label_gets_a_valid_name_of_its_own():
    keys = ["host", "label_host", "job", "a-b", "a.b", "1st", "__name__", "é", 'x"}\n']
    survey = labelled("s.h5", "abc", *(f'{key}=v"\\\n' for key in keys))
    name = next(name for name in series(survey) if name.startswith("detectable"))
    assert name.count('="v\\"\\\\\\n"') == len(keys)
    assert sorted(re.findall(r"[{,](.*?)=", name)) == [
        *("a_b", "host", "label_1st", "label___", "label___name__", "label_a_b", "label_host"),
        *("label_job", "label_label_host", "x___"),
    ]
    if shutil.which("promtool"):
        call("promtool", "check", "metrics", input=metrics(survey))


def test_the_json_names_its_survey():
    digest = hashlib.sha256(Path(fleet(3)).read_bytes()).hexdigest()
    assert bws_json("check", "fleet.h5")["survey_sha256"] == digest
