"""Checks that the includes of src/ follow the arrows between its folders, and form no circle.

    python3 scripts/check_layers.py [SOURCE_FOLDER]

A source file and the header of the same name count as one module.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each folder may also use whatever those that it uses may.
USES = {
    "util": [],
    "model": ["util"],
    "site": ["util"],
    "topology": ["model", "site"],
    "plan": ["topology"],
    "probe": ["plan"],
    "cpu": ["probe"],
    "cuda": ["probe"],
    "rdma": ["probe"],
    "store": ["model"],
    "import": ["model"],
    "judge": ["model"],
    "accept": ["judge"],
    "classify": ["model"],
    "cluster": ["probe", "store", "judge"],
    "report": ["judge", "accept", "classify", "plan"],
    "api": ["judge", "store"],
    "cli": ["api", "cluster", "import", "report", "cpu", "cuda", "rdma"],
}

# What only one folder may know of.
CONFINED = {
    "cluster": r"<mpi\.h>",
    "store": r"<hdf5\w*\.h>",
    "topology": r"<hwloc\.h>",
    "rdma": r"<infiniband/",
    "site": r'"(SLURMD?|PMIX?|PALS|PBS|FLUX)_[A-Z_]+"',
}


def reachable(folder: str) -> set[str]:
    return {folder}.union(*(reachable(used) for used in USES[folder]))


def problems(source: Path) -> Iterator[str]:
    modules: dict[str, set[str]] = {}
    for path in sorted(source.glob("*/**/*")):
        if path.suffix not in (".c", ".h", ".cu", ".cuh"):
            continue
        name, text = path.relative_to(source), path.read_text()
        folder = name.parts[0]
        if folder not in USES:
            yield f"{name}: the folder {folder} has no place in USES"
            continue
        for owner, pattern in CONFINED.items():
            if folder != owner and (found := re.search(pattern, text)):
                yield f"{name}: only {owner} may use {found[0]}"
        # Causes and actions read comparisons, and work out no statistic of their own.
        is_statistical = name.parts[1] in ("compare", "observe")
        if folder == "judge" and not is_statistical and '"util/stats.h"' in text:
            yield f"{name}: in the judge, only compare/ and observe/ may use util/stats.h"
        module = str(name.with_suffix(""))
        for used, stem in re.findall(r'^#include "(\w+)/([\w/]+)\.\w+"', text, re.MULTILINE):
            if used != "bwsurvey" and used not in reachable(folder):
                yield f"{name}: {folder} may not include from {used}"
            modules.setdefault(module, set()).update({f"{used}/{stem}"} - {module})
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as circle:
        yield "these include each other in a circle: " + " <- ".join(circle.args[1])


if __name__ == "__main__":
    found = list(problems(Path(sys.argv[1] if len(sys.argv) > 1 else "src")))
    sys.exit("\n".join(found) or 0)
