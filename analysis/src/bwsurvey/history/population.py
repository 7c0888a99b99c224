"""Tells what a whole population did from what each of its hosts did alone."""

import math
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bwsurvey.history import shapes
from bwsurvey.history.shapes import Reals, Shape
from bwsurvey.history.timeline import Population

MIN_FLEET = 3  # hosts; fewer have no median that one sick host cannot move
FEW_HOSTS = 10  # under this, a couple of hosts that change in turn move the median
MIN_CHANGE_SHARE = 0.4  # of the quantity's tolerance, which a dip must exceed
OWN_SHARE = 0.8  # of a decay, that must show in the host's own figures for it to count whole
JUMP_SIGMAS, WANDER_SIGMAS = 4.5, 8
DIP_SIGMAS = 6
MIN_EPISODES = 3
MIN_HOST_POINTS, MIN_FLEET_POINTS = 3, 2  # on each side of a step
MIN_HOSTS_FOR_WANDER = 20
FALSE_ALARM = 0.001  # the chance that ordinary dips get any host of a population named
MAX_PASSES = 3
RECENT_POINTS = 5
MIN_RECENT_FLEET_LOSS = -math.log(1 - 0.03)


@dataclass(frozen=True)
class Event:
    kind: str
    size: float  # of the logarithm
    row: int  # of the population; -1 for the whole of it
    column: int
    slow_points: int = 0
    points: int = 0
    movers: tuple[int, ...] = ()  # the rows, where only some took a step of the whole


def _differences(matrix: Reals) -> Reals:
    """Between each figure and the one before it in its row."""
    seen = np.isfinite(matrix)
    rows = np.nonzero(seen)[0]
    return np.asarray(np.diff(matrix[seen])[rows[1:] == rows[:-1]])


def _episodes(is_dip: NDArray[np.bool_]) -> int:
    return int(is_dip[0]) + int(np.count_nonzero(is_dip[1:] & ~is_dip[:-1]))


def _is_chance(episodes: int, expected: float, hosts: int) -> bool:
    """Bounds Poisson's tail by a geometric series."""
    if episodes <= expected:
        return True
    first = episodes * math.log(expected) - expected - math.lgamma(episodes + 1)
    return hosts * math.exp(first) / (1 - expected / (episodes + 1)) > FALSE_ALARM


def _is_shared(size: float, moves: Reals) -> bool:
    """Whether enough of the hosts' `moves` are like `size` for it to be the fleet's."""
    movers = np.count_nonzero(moves / size > 0.4)
    return bool(movers >= max(MIN_FLEET, np.isfinite(moves).sum() / 2))


class Split:
    """A population as the fleet's level in each round, and each host's distance from that."""

    def __init__(self, population: Population, times: Reals, left_out: Set[int]) -> None:
        """The rows `left_out` have no say in the fleet's level."""
        self.values = population.log_rates.astype(np.float64)
        self.times = times[population.visits]
        self.cleared_dips = population.dips
        self.min_dip = -math.log(1 - population.quantity.tolerance)
        self.min_change = -math.log(1 - MIN_CHANGE_SHARE * population.quantity.tolerance)
        self.is_seen = np.isfinite(self.values)
        self.lengths, counts = self.is_seen.sum(1), self.is_seen.sum(0)
        # A round of few hosts, such as a retest of the drained ones, does not speak for the fleet.
        usual = np.median(np.repeat(counts, counts))
        self.full = np.flatnonzero(counts >= max(MIN_FLEET, usual / 4))
        self.is_few = usual < FEW_HOSTS
        self.common = self._without_own_changes() if self.is_few and len(self.full) else self.values
        self.level = self._fleet_level(left_out)
        self.own = self.values - self.level
        self.sigma = shapes.noise(_differences(self.own))
        self.round_sigma = 1.25 * self.sigma / math.sqrt(usual)
        if len(self.full):
            # Among few hosts each is often the median itself, which hides some of its noise.
            self.sigma *= 1 + 1 / usual
        self.fleet_events = list(self._fleet_events())
        self.wander = self._wander()

    def _by_length(self, matrix: Reals, least: int) -> Iterator[tuple[NDArray[np.intp], Reals]]:
        """The rows that have equally many figures, `least` or more, and those without the gaps."""
        for length in np.unique(self.lengths[self.lengths >= least]):
            rows = np.flatnonzero(self.lengths == length)
            yield rows, matrix[rows][self.is_seen[rows]].reshape(-1, length)

    def _without_own_changes(self) -> Reals:
        """Each host's figures, less the steps and the decay that most others did not share."""
        values = self.values.copy()
        for row, seen in enumerate(map(np.flatnonzero, self.is_seen)):
            series, times = self.values[row, seen], self.times[row, seen]
            sigma = shapes.noise(np.diff(series))
            for shape in shapes.find(series, times, sigma, self.min_change, MIN_HOST_POINTS):
                # A noisy decay of the whole fleet may pass for steps, which are then not sudden.
                is_plain = shapes.moves(series[None], shape.start, shape.end) / shape.size > 0.6
                of_all = shapes.moves(self.values, *seen[[shape.start, shape.end]])
                if is_plain and not _is_shared(shape.size, of_all):
                    values[row, seen] -= shape.curve(times)
        return values

    def _fleet_level(self, left_out: Set[int]) -> Reals:
        """Median polish, so that hosts which come and go do not move the level."""
        if not len(self.full):
            return np.zeros(self.values.shape[1])
        values = np.delete(self.common[:, self.full], sorted(left_out), 0)
        level = shapes.medians(values, 0)
        for _ in range(2):
            level = shapes.medians(values - shapes.medians(values - level, 1)[:, None], 0)
        everywhere = pd.Series(level, self.full).reindex(range(self.values.shape[1]))
        return np.asarray(everywhere.ffill().bfill(), np.float64)

    def _fleet_events(self) -> Iterator[Event]:
        """A change of the level that too few hosts share goes back into their own series."""
        level = self.level[self.full]
        if len(level) < 2 * MIN_FLEET_POINTS:
            return
        times = np.where(np.isfinite(self.values), self.times, np.inf).min(0)[self.full]
        # Of a handful of differences, only the least is surely not the step itself.
        differences = np.diff(level)
        few = len(differences) < shapes.WINDOW
        sigma = np.abs(differences).min() if few else shapes.noise(differences)
        sigma = max(sigma, self.round_sigma, shapes.MIN_SIGMA)
        depths = shapes.dip_depths(level)
        is_dip, columns = depths > max(self.min_dip, DIP_SIGMAS * sigma), self.full
        if _episodes(is_dip) >= MIN_EPISODES:
            depth, first = -float(np.median(depths[is_dip])), int(columns[is_dip][0])
            yield Event("intermittent", depth, -1, first, int(is_dip.sum()), len(level))
            level, times, columns = level[~is_dip], times[~is_dip], columns[~is_dip]
        found = shapes.find(level, times, sigma, self.min_change, MIN_FLEET_POINTS)
        cuts = [0, *(shape.start for shape in found if shape.kind == "step"), len(level)]
        for shape in found:
            event = Event(shape.kind, shape.size, -1, int(columns[shape.start]))
            if shape.kind == "step":
                at = cuts.index(shape.start)
                stretches = (columns[cuts[i] : cuts[i + 1]] for i in (at - 1, at))
                old, new = (shapes.medians(self.common[:, each], 1) for each in stretches)
                moves = new - old
                event = self._of_movers(event, moves)
            else:
                moves = shapes.moves(self.common, *columns[[shape.start, shape.end]])
            if not self.is_few or _is_shared(shape.size, moves):
                yield event
            else:
                self.own += np.interp(range(len(self.level)), columns, shape.curve(times))

    def _of_movers(self, step: Event, moves: Reals) -> Event:
        """Where about half of the hosts took a step, their median moved by less than any did."""
        rows = np.flatnonzero(np.isfinite(moves))
        if len(rows) < MIN_FLEET:
            return step
        moves = moves[rows] * np.sign(step.size)
        has_moved = moves > np.quantile(moves, 0.75) / 2
        if not 0.25 <= has_moved.mean() <= 0.9:
            return step
        size, rest = np.median(moves[has_moved]), np.median(moves[~has_moved])
        if size - rest < DIP_SIGMAS * self.sigma:
            return step
        return replace(step, size=math.copysign(size, step.size), movers=tuple(rows[has_moved]))

    def _wander(self) -> float:
        """Where all hosts wander, a change that is not sudden must stand out from that as well."""
        third = self.own.shape[1] // 3
        if not third:
            return self.min_change
        moves = shapes.medians(self.own[:, -third:], 1) - shapes.medians(self.own[:, :third], 1)
        moves = moves[np.isfinite(moves)]
        if len(moves) < MIN_HOSTS_FOR_WANDER:
            return self.min_change
        spread = shapes.MAD_TO_SIGMA * np.median(np.abs(moves - np.median(moves)))
        # Many hosts that lost together are no wander. From the 60th to the 90th percentile is
        # about one sigma, and those hosts do not reach it.
        spread = min(spread, np.ptp(np.quantile(moves, (0.6, 0.9))))
        return max(self.min_change, WANDER_SIGMAS * float(spread))

    def _min_jump(self, sigma: Any) -> Any:
        """A move that is this large within a few surveys is no wander."""
        return np.maximum(self.min_change, JUMP_SIGMAS * np.maximum(self.sigma, sigma))

    def _beyond_wander(self, found: list[Shape], own: Reals) -> list[Shape]:
        """The shapes that are large or sudden, and the rest as one decay if they add up to one."""
        kept, rest = [], []
        for shape in found:
            (move,) = shapes.moves(own[None], shape.start, shape.end)
            is_sudden = move * np.sign(shape.size) >= self._min_jump(shapes.noise(np.diff(own)))
            if abs(shape.size) >= self.wander:
                kept.append(shape)
            elif shape.kind == "step" and is_sudden:
                kept.append(replace(shape, size=float(move)))
            else:
                rest.append(shape)
        if (total := sum(shape.size for shape in rest)) <= -self.wander:
            kept.append(Shape("decay", rest[0].start, total, rest[-1].end))
        return sorted(kept, key=lambda shape: shape.start)

    def detectable(self) -> Reals:
        """For each row, the least step and the least decay that would nearly always be seen in it:
        three standard errors more than it takes to be named. NaN where the row is too short."""
        found, enough = np.full((len(self.own), 2), np.nan), math.sqrt(shapes.STEP_COST)
        drift = self.wander / WANDER_SIGMAS if self.wander > self.min_change else 0
        for rows, own in self._by_length(self.own, 2 * MIN_HOST_POINTS):
            count = own.shape[1]
            short = min(shapes.WINDOW, count // 2)
            sigma = np.maximum(self.sigma, shapes.noise(np.diff(own)))
            lasting = np.maximum(sigma, shapes.lasting_noise(own))
            error = lasting * math.sqrt(1 / short + 1 / (count - short))
            step = np.maximum(enough * error, np.minimum(self.wander, self._min_jump(sigma)))
            # A ramp must first pass for a step between its halves, which lie half of it apart.
            ramp_error = 4 * lasting / math.sqrt(count)
            decay = np.maximum(enough * ramp_error, self.wander)
            found[rows, 0] = step + np.maximum(3 * error, drift)
            found[rows, 1] = decay + 3 * np.maximum(ramp_error, drift)
        return found

    def _dips(self) -> NDArray[np.bool_]:
        is_dip, least = np.zeros_like(self.is_seen), max(self.min_dip, DIP_SIGMAS * self.sigma)
        ranges = np.nanmax(self.own, 1) - np.nanmin(self.own, 1)
        for row in np.flatnonzero((ranges >= least) & (self.lengths >= shapes.WINDOW)):
            seen = np.flatnonzero(self.is_seen[row])
            own, alone = (shapes.dip_depths(each[row, seen]) for each in (self.own, self.values))
            # A host may be noisier than its peers, even between its dips.
            between = self.own[row, seen[own <= least]]
            limit = max(least, DIP_SIGMAS * shapes.noise(np.diff(between)))
            # The host must have been slow itself, and not merely have missed a good night.
            is_dip[row, seen] = (own > limit) & (alone > limit / 2)
        return is_dip

    def _may_last(self, own: Reals) -> Any:
        """Whether a stretch of a series lies far enough from another. Most do not."""
        sums = sliding_window_view(own, MIN_HOST_POINTS, -1).sum(-1)
        return np.ptp(sums, -1) >= MIN_HOST_POINTS * min(self.wander, self._min_jump(0))

    def host_events(self) -> Iterator[Event]:
        dips, lengths = self._dips(), self.lengths
        # A dip that a retest cleared ended within its survey, so each is an episode.
        episodes = np.count_nonzero(self.cleared_dips * (self.is_seen & ~dips), axis=1)
        is_suspect = np.asarray(dips.any(1))
        for row in np.flatnonzero(is_suspect).tolist():
            episodes[row] += _episodes(dips[row, self.is_seen[row]])
        for rows, own in self._by_length(self.own, 2 * MIN_HOST_POINTS):
            is_suspect[rows] |= self._may_last(own)
        ordinary = np.minimum(episodes, np.median(episodes) + MIN_EPISODES)
        expected = lengths * (ordinary.sum() - ordinary) / np.maximum(lengths.sum() - lengths, 1)
        for row in np.flatnonzero(is_suspect | (episodes >= MIN_EPISODES)).tolist():
            seen = np.flatnonzero(self.is_seen[row])
            is_dip = dips[row, seen]
            if episodes[row] >= MIN_EPISODES and not (
                expected[row] and _is_chance(episodes[row], expected[row], len(lengths))
            ):
                yield self._intermittent(row, seen, is_dip)
            yield from self._lasting(row, seen[~is_dip])

    def _intermittent(self, row: int, seen: NDArray[np.intp], is_slow: NDArray[np.bool_]) -> Event:
        slow, good = seen[is_slow], seen[~is_slow]
        depths = self.cleared_dips[row].astype(np.float64)
        depths[slow] = np.interp(slow, good, self.own[row, good]) - self.own[row, slow]
        slow = np.union1d(slow, np.flatnonzero(depths))
        depth = -float(np.median(depths[slow]))
        return Event("intermittent", depth, row, int(slow[0]), len(slow), len(seen))

    def _lasting(self, row: int, seen: NDArray[np.intp]) -> list[Event]:
        own, values, times = (matrix[row, seen] for matrix in (self.own, self.values, self.times))
        if len(own) < 2 * MIN_HOST_POINTS or not self._may_last(own):
            return []
        sigma = max(self.sigma, shapes.noise(np.diff(own)), shapes.lasting_noise(own))
        found = shapes.find(own, times, sigma, self.min_change, MIN_HOST_POINTS)
        found = self._beyond_wander(_own_doing(found, values, times), own)
        steps = [shape for shape in found if shape.kind == "step"]
        falls = [step.size < 0 for step in steps]
        if sum(falls) >= MIN_EPISODES and falls[:-1] == [not fell for fell in falls[1:]]:
            # It goes down and up again, for longer each time than a dip lasts.
            stretch = np.searchsorted([step.start for step in steps], range(len(seen)), "right")
            return [self._intermittent(row, seen, np.array([not falls[0], *falls])[stretch])]
        return [Event(shape.kind, shape.size, row, int(seen[shape.start])) for shape in found]

    def recent_losses(self, is_latest: NDArray[np.bool_]) -> Iterator[tuple[int, float]]:
        """The rows whose latest figure is well below their last few, with the loss. Not held
        against the fleet, so this shows at once what may later prove a step of either kind."""
        changes = np.full(len(self.values), np.nan)
        for rows, series in self._by_length(self.values, 2):
            before = np.sort(series[:, -RECENT_POINTS - 1 : -1])
            changes[rows] = series[:, -1] - before[:, (before.shape[1] - 1) // 2]
        changes[~is_latest.any(1)] = np.nan
        limit, known = self.min_dip, changes[~np.isnan(changes)]
        if len(known) >= MIN_FLEET:
            limit = max(limit, DIP_SIGMAS * self.sigma)
            if (usual := np.median(known)) < -MIN_RECENT_FLEET_LOSS:
                limit = -float(usual) / 2
        return ((int(row), float(changes[row])) for row in np.flatnonzero(changes < -limit))


def explain(population: Population, times: Reals) -> tuple[Split, list[Event]]:
    """With the hosts' events. Many changed hosts drag the fleet's level along, which would
    understate their change, so it is then taken again without them."""
    left_out: set[int] = set()
    count = len(population.hosts)
    for _ in range(MAX_PASSES):
        split = Split(population, times, left_out)
        events = list(split.host_events())
        more = {event.row for event in events if event.kind != "intermittent"} - left_out
        left_out = left_out | more
        if (
            split.is_few
            or len(more) <= max(1, count / 10)
            or count - len(left_out) < max(MIN_FLEET, count / 3)
        ):
            break
    return split, events


def _own_decay(decay: Shape, found: list[Shape], values: Reals, times: Reals) -> Shape:
    """A host falls behind peers that get faster, but has lost only what its own figures show."""
    rest = values - sum(shape.curve(times) for shape in found if shape is not decay)
    share = float(np.polyfit(decay.curve(times), rest, 1)[0])
    return decay if share > OWN_SHARE else replace(decay, size=decay.size * max(share, 0))


def _own_doing(found: list[Shape], values: Reals, times: Reals) -> list[Shape]:
    """Drops the steps in which only the fleet moved. An update that is rolled out over some days
    gives each host one of those, and a step of its own that cancels it; both go."""
    kept: list[Shape] = []
    last_is_own: list[bool] = []
    for shape in found:
        is_own = shape.kind != "step" or shapes.jump(values, shape.start) / shape.size > 0.4
        cancels = kept and abs(kept[-1].size + shape.size) < abs(shape.size) / 2
        if cancels and last_is_own[-1] != is_own:
            del kept[-1], last_is_own[-1]
        else:
            kept.append(shape)
            last_is_own.append(is_own)
    kept = [shape for shape, is_own in zip(kept, last_is_own, strict=True) if is_own]
    return [s if s.kind == "step" else _own_decay(s, kept, values, times) for s in kept]
