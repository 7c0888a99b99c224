"""Which type of node in one survey is set beside which in the other."""

from dataclasses import dataclass

from bwsurvey import words
from bwsurvey.compare.totals import PARTS, NodeType, Totals, totals
from bwsurvey.errors import InputError
from bwsurvey.inputs import Source, opened


@dataclass(frozen=True)
class Pair:
    part: str
    a: NodeType | None
    b: NodeType | None
    ratios: dict[str, float]  # B's median over A's, for each access that both measured
    differences: list[str]  # in how they were measured, and in the hosts' settings


@dataclass(frozen=True)
class Comparison:
    a: Totals
    b: Totals
    pairs: list[Pair]


def _listed(values: list[str]) -> str:
    return words.some(values, 3) or "unknown"


def _said(accesses: list[str]) -> str:
    return ", ".join(map(words.access, accesses))


def _differences(a: NodeType, b: NodeType) -> list[str]:
    found: dict[tuple[str, str, str], list[str]] = {}
    shared = [access for access in a.figures if access in b.figures]
    for access in shared:
        x, y = a.figures[access], b.figures[access]
        if x.kernel_ids != y.kernel_ids:
            key = ("The kernels differ", _listed(x.kernel_ids), _listed(y.kernel_ids))
            found.setdefault(key, []).append(access)
        if x.working_set_bytes != y.working_set_bytes:
            sizes = [_listed([words.size(size) for size in f.working_set_bytes]) for f in (x, y)]
            if sizes[0] == sizes[1]:
                sizes = [_listed([f"{size:,} B" for size in f.working_set_bytes]) for f in (x, y)]
            found.setdefault(("The working set sizes differ", sizes[0], sizes[1]), []).append(
                access
            )
    lines = [
        f"{what}{'' if accesses == shared else ' for ' + _said(accesses)}: {x} in A, {y} in B."
        for (what, x, y), accesses in sorted(found.items())
    ]
    if not shared:
        lines.append("The two have no access in common.")
    for name, mine in a.settings.items():
        theirs = b.settings.get(name)
        if mine and theirs and mine != theirs:
            setting = words.SETTINGS[name]
            lines.append(f"Another {setting}: {_listed(mine)} in A, {_listed(theirs)} in B.")
    return lines


def _pair(part: str, a: NodeType | None, b: NodeType | None) -> Pair:
    if a is None or b is None:
        return Pair(part, a, b, {}, [])
    ratios = {
        access: b.figures[access].median_bytes_per_s / figure.median_bytes_per_s
        for access, figure in a.figures.items()
        if access in b.figures and figure.median_bytes_per_s > 0
    }
    return Pair(part, a, b, ratios, _differences(a, b))


def _pairs(part: str, a: Totals, b: Totals) -> list[Pair]:
    """The same hardware where both have it. Of the rest, only the commonest of each side are set
    together, since any further match would be arbitrary."""
    left, right = ({t.hardware: t for t in side.types if t.part == part} for side in (a, b))
    pairs = [_pair(part, left.pop(k), right.pop(k)) for k in list(left) if k in right]
    if left and right:
        pairs.append(_pair(part, left.pop(next(iter(left))), right.pop(next(iter(right)))))
    pairs.sort(key=lambda pair: -sum(side.hosts for side in (pair.a, pair.b) if side))
    pairs += [_pair(part, alone, None) for alone in left.values()]
    return pairs + [_pair(part, None, alone) for alone in right.values()]


def compare(a: Source, b: Source) -> Comparison:
    """Takes two surveys, or their paths."""
    sides = []
    for source in (a, b):
        with opened(source) as survey:
            try:
                sides.append(totals(survey, str(survey.path)))
            except KeyError as error:
                raise InputError(f"cannot read {survey.path}: it lacks {error}") from error
    first, second = sides
    return Comparison(
        first, second, [p for part in PARTS.values() for p in _pairs(part, first, second)]
    )
