"""The lint that holds src/ to its layout must be able to fail."""

import sys
from pathlib import Path

import pytest
from harness import ROOT, call


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"util/a.c": '#include "model/b.h"'}, "util may not include from model"),
        ({"judge/a.c": "#include <mpi.h>"}, "only cluster may use <mpi.h>"),
        ({"cli/a.c": 'getenv("SLURM_JOB_ID")'}, 'only site may use "SLURM_JOB_ID"'),
        ({"judge/explain/a.c": '#include "util/stats.h"'}, "only compare/ and observe/ may"),
        ({"core/a.c": ""}, "the folder core has no place"),
        ({"plan/a.c": '#include "plan/b.h"', "plan/b.h": '#include "plan/a.h"'}, "in a circle"),
    ],
)
def test_a_wrong_include_is_named(files, complaint):
    for name, text in files.items():
        Path("src", name).parent.mkdir(parents=True, exist_ok=True)
        Path("src", name).write_text(text)
    assert complaint in call(sys.executable, ROOT / "scripts/check_layers.py", code=1).stderr
