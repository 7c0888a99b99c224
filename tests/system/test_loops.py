"""+plain and +tuned, from the plan to the verdict."""

import json
import re

import pytest
from fake_gpus import FAKE, machine
from harness import bws, bws_json, call, measurements


@pytest.mark.hardware
def test_they_name_their_loop_and_decide_nothing():
    accesses = "triad,triad+plain,triad+tuned"
    flags = ["--devices", "numa0", "--access", accesses, "--size", "1MiB..1MiB"]
    bws("run", *flags, "-o", "s.h5", code=(0, 1))
    rows = {row["access"]: row for row in measurements("s.h5")}
    assert {row["status"] for row in rows.values()} == {"ok"}
    assert re.fullmatch(r"\w+-(near|far)-r2", rows["triad"]["kernel_id"])
    assert re.fullmatch(r"\w+-plain-r1", rows["triad+plain"]["kernel_id"])
    assert re.fullmatch(r"\w+-(near|far|plain|s\d\w*)-r\d", rows["triad+tuned"]["kernel_id"])

    lines = ["host,device,access,working_set_bytes,bandwidth_bytes_per_s"]
    lines += [
        f"cn{host},numa0,{access},{3 << 30},{50e9 if host == 1 and '+' in access else 100e9}"
        for host in range(1, 9)
        for access in accesses.split(",")
    ]
    bws("import", "-", "-o", "fleet.h5", input="\n".join(lines))
    result = bws_json("check", "fleet.h5")
    assert {host["verdict"] for host in result["hosts"]} == {"ok"}


def test_a_gpu_skips_plain_with_a_reason_unless_a_profile_asked():
    def gpu(*flags):
        done = call(FAKE, "plan", *flags, "--format", "json", env=machine(1))
        return next(each for each in json.loads(done.stdout)["devices"] if each["kind"] == "gpu")

    asked = gpu("--access", "triad+plain,triad+tuned")
    assert [probe["access"] for probe in asked["probes"]] == ["triad+tuned"]
    assert ["a CPU's loop" in probe["reason"] for probe in asked["skipped_probes"]] == [True]
    for profile in ("standard", "acceptance"):
        assert not re.search(r"\+plain|triad\+tuned", json.dumps(gpu("--profile", profile)))
