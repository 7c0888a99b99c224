"""Dips, steps and ramps in one series of logarithms. Plain functions of arrays."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Reals = NDArray[np.float64]

MAD_TO_SIGMA = 1.4826
MIN_SIGMA = 0.001
WINDOW = 5  # a loss that ends sooner than this is a dip, and a longer one is two steps
MIN_RAMP_POINTS = 6
RAMP_KNOTS = 13
# Costs are squared errors in units of the noise's variance. A step must save 36, which is six
# standard errors. A ramp has more freedom, and pays for it.
STEP_COST, RAMP_COST, KNOT_COST = 36.0, 42.0, 5.0
SPLIT_COST = 9.0  # a weak split is tried, since it may be one side of a short low stretch
MAX_STEPS_ON_A_RAMP = 2
BLOCKS = 20


@dataclass(frozen=True)
class Shape:
    kind: str  # "step" or "decay"
    start: int  # the first point after a step; the last one before a decay
    size: float  # of the logarithm
    end: int  # the first point with the whole of that

    def curve(self, times: Reals) -> Reals:
        if self.kind == "step":
            return np.where(np.arange(len(times)) >= self.start, self.size, 0)
        return np.interp(times, times[[self.start, self.end]], (0, self.size))


def medians(values: NDArray[Any], axis: int) -> Reals:
    """Without NaNs, and NaN where there is nothing else. Far quicker than numpy.nanmedian."""
    ordered = np.sort(values, axis)
    count = np.isfinite(values).sum(axis, keepdims=True)
    low, high = (np.take_along_axis(ordered, i, axis) for i in ((count - 1) // 2, count // 2))
    return np.asarray((low + high).squeeze(axis) / 2, np.float64)


def noise(differences: NDArray[Any]) -> Any:
    """One figure's standard deviation, from the differences between neighbours, which a step or a
    decay hardly moves. It errs high where there are few. A matrix gives one for each row."""
    if not (count := differences.shape[-1]):
        return MIN_SIGMA
    spread = np.median(np.abs(differences - np.median(differences, -1, keepdims=True)), -1)
    return np.maximum(MIN_SIGMA, MAD_TO_SIGMA * spread / 2**0.5 * (1 + 8 / count))


def lasting_noise(values: Reals) -> Any:
    """Real figures wander for weeks, so the mean of many is less sure than `noise` implies. This is
    the deviation that the means of long blocks imply; 0 where the series is too short."""
    length = values.shape[-1] // BLOCKS
    if length < WINDOW:
        return 0
    blocks = values[..., -BLOCKS * length :].reshape(*values.shape[:-1], BLOCKS, length).mean(-1)
    # Halved, it all but never exceeds `noise` by chance.
    return noise(np.diff(blocks)) * math.sqrt(length) / 2


def _windows(values: Reals, width: int) -> Reals:
    half = width // 2
    return sliding_window_view(
        np.r_[values[half:0:-1], values, values[: -half - 2 : -1][1:]], width
    )


def dip_depths(values: Reals) -> Reals:
    """How far each point lies below the level on both sides of it. A step has no depth."""
    if len(values) < WINDOW:
        return np.zeros(len(values))
    return np.asarray(_windows(_windows(values, WINDOW).max(1), WINDOW).min(1) - values)


def without_outliers(values: Reals, sigma: float, min_points: int) -> Reals:
    """Pulls in any stretch of under `min_points` that lies far from its neighbours."""
    width = 2 * min_points - 1
    if len(values) < width:
        return values
    windows = _windows(values, width).copy()
    # Mirrored, a stretch at either end would count twice.
    windows[: width // 2], windows[-(width // 2) :] = values[:width], values[-width:]
    level = np.sort(windows)[:, width // 2]
    return np.where(np.abs(values - level) > 4 * sigma, level, values)


def _splits(scaled: Reals, first: int, end: int, min_points: int) -> list[int]:
    count = end - first
    if count < 2 * min_points:
        return []
    left = np.arange(min_points, count - min_points + 1)
    sums = np.cumsum(scaled[first:end] - scaled[first:end].mean())[left - 1]
    savings = sums**2 * count / (left * (count - left))
    if savings.max() < SPLIT_COST:
        return []
    at = first + int(left[savings.argmax()])
    return [*_splits(scaled, first, at, min_points), at, *_splits(scaled, at, end, min_points)]


def _levels(values: Reals, cuts: list[int]) -> tuple[Reals, NDArray[np.int64]]:
    """The mean and the length of each stretch, along the last axis."""
    lengths = np.diff([0, *cuts, values.shape[-1]])
    return np.add.reduceat(values, [0, *cuts], axis=-1) / lengths, lengths


def _centred(values: Reals, cuts: list[int]) -> Reals:
    return values - np.repeat(*_levels(values, cuts), axis=-1)


def _cuts(scaled: Reals, min_points: int) -> list[int]:
    """Splits greedily, and then drops the weakest cut until each is worth its cost."""
    cuts = _splits(scaled, 0, len(scaled), min_points)
    while cuts:
        levels, lengths = _levels(scaled, cuts)
        savings = np.diff(levels) ** 2 / (1 / lengths[1:] + 1 / lengths[:-1])
        if savings.min() >= STEP_COST:
            break
        del cuts[savings.argmin()]
    return cuts


@dataclass(frozen=True)
class _Fit:
    cost: float
    cuts: list[int]
    ramp: Reals  # zero where there is none
    start: int = 0
    end: int = 0


def _best_ramp(scaled: Reals, times: Reals, cuts: list[int], starts: Reals, ends: Reals) -> _Fit:
    """Level, then linear in time from one of `starts` to one of `ends`, then level again."""
    last = len(scaled) - 1
    grid = np.meshgrid(*(np.unique(k.round().clip(0, last).astype(int)) for k in (starts, ends)))
    first, end = (k[grid[1] - grid[0] >= MIN_RAMP_POINTS - 1] for k in grid)
    ramps = ((times - times[first, None]) / (times[end] - times[first])[:, None]).clip(0, 1)
    shapes, rest = _centred(ramps, cuts), _centred(scaled, cuts)
    products = shapes @ rest
    sizes = products / np.maximum(np.einsum("ij,ij->i", shapes, shapes), 1e-9)
    costs = KNOT_COST * (first > 0) + KNOT_COST * (end < last) - sizes * products
    costs[np.diff(ramps).max(1) > 0.5] = np.inf  # a step while the host was away
    best = costs.argmin()
    cost = rest @ rest + costs[best] + RAMP_COST + STEP_COST * len(cuts)
    return _Fit(cost, cuts, sizes[best] * ramps[best], int(first[best]), int(end[best]))


def _with_ramp(scaled: Reals, times: Reals, cuts: list[int]) -> _Fit:
    knots, spacing = np.linspace(0, len(scaled) - 1, RAMP_KNOTS, retstep=True)
    rough = _best_ramp(scaled, times, cuts, knots, knots)
    near = np.linspace(-spacing, spacing, 9)
    return _best_ramp(scaled, times, cuts, rough.start + near, rough.end + near)


def jump(values: Reals, at: int) -> float:
    """The change across a point, by its nearest neighbours."""
    return float(np.median(values[at : at + 3]) - np.median(values[max(at - 3, 0) : at]))


def moves(matrix: Reals, start: int, end: int) -> Reals:
    """Of each row, across a step or a decay from column `start` to column `end`."""
    inside = (end - start + 7) // 8  # a decay may begin with the series, or last to its end
    before = matrix[:, max(start - WINDOW, 0) : start + inside]
    return medians(matrix[:, end - inside : end + WINDOW], 1) - medians(before, 1)


def find(
    values: Reals, times: Reals, sigma: float, min_size: float, min_points: int
) -> list[Shape]:
    """The steps and the decay that explain the series most cheaply, in time order."""
    if len(values) < 2 * min_points or np.ptp(values) < min_size:
        return []
    scaled = without_outliers(values, sigma, min_points) / sigma
    cuts = _cuts(scaled, min_points)
    if not cuts:
        return []
    rest = _centred(scaled, cuts)
    fits = [_Fit(float(rest @ rest) + STEP_COST * len(cuts), cuts, np.zeros(len(values)))]
    if len(values) >= MIN_RAMP_POINTS:
        sharpest = sorted(cuts, key=lambda at: -abs(jump(scaled, at)))
        counts = range(min(len(cuts), MAX_STEPS_ON_A_RAMP + 1))
        fits += [_with_ramp(scaled, times, sorted(sharpest[:count])) for count in counts]
    best = min(fits, key=lambda fit: fit.cost)
    levels = sigma * _levels(scaled - best.ramp, best.cuts)[0]
    shapes = [
        Shape("step", at, after - before, at)
        for at, (before, after) in zip(best.cuts, pairwise(levels), strict=True)
    ]
    if best.ramp[-1] < 0:
        shapes.append(Shape("decay", best.start, sigma * best.ramp[-1], best.end))
    return sorted((s for s in shapes if abs(s.size) >= min_size), key=lambda shape: shape.start)
