"""A benchmark, which the guest stage does not run: a port's figure beside ib_write_bw's.

    .venv/bin/pytest -s tests/guest/versus_perftest.py

It needs Debian's perftest. Ours is taken as a survey takes it, with all 16 ports at work, and
ib_write_bw has the guest to itself.
"""

from soft_roce import RAILS
from test_ports import fabric, soft_roce, survey, table  # noqa: F401

GOAL = 0.98
MESSAGE_BYTES, MESSAGES = 65536, 40
PERFTEST = f"ib_write_bw -x 1 -F -s {MESSAGE_BYTES} -n {MESSAGES} -t 4 --output bandwidth"


def test_a_port_is_as_fast_as_with_ib_write_bw(fabric):  # noqa: F811
    survey(fabric)
    ours = {
        row["device"]: row["bandwidth_bytes_per_s"]
        for row in table("measurements")
        if (row["host"], row["access"]) == ("n1", "write+memory=remote")
    }
    ratios = []
    for rail in RAILS:
        server, client = f"{PERFTEST} -d n2r{rail}", f"{PERFTEST} -d n1r{rail} 127.0.0.1"
        done = fabric.call("bash", "-ec", f"{server} >/dev/null & sleep 1; {client}; wait")
        ratios.append(ours[f"port{rail}"] / (float(done.stdout.split()[-1]) * 2**20))
    print("ours over ib_write_bw's:", *(f"{ratio:.3f}" for ratio in ratios))
    assert min(ratios) >= GOAL
