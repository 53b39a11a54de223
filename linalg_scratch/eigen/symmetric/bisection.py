"""Eigenvalues of a symmetric tridiagonal matrix, by cutting up the intervals that hold them.

Golub and Van Loan, §8.4.1; Trefethen and Bau, Lecture 30.

`sturm.py` counts the eigenvalues above any point. So each one can be cornered by halving an
interval, whatever the others do, in some fifty counts. Two things bring that down to about seven:

- An interval that holds m eigenvalues is cut at m points, and every count informs them all.
- Once an eigenvalue has its interval to itself, `sturm.py` also says how far away it is.

That is still more arithmetic than the QR iteration needs. But QR is one long chain of square roots
and divisions, while this is independent multiply-adds. And each value, however small, is found to
as many digits as the entries determine.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...primitives.boundary.recording_tridiagonal import record_counts
from ...primitives.runtime.jit import kernel, step, step_with_buffers
from ...primitives.runtime.threads import Team, parts_for
from ...primitives.simd.lanes import EPS, STRIP, Array, binade, round_up, zeros
from .qr_iteration import negligible
from .sturm import ZERO, by_pivots, probe, scale_block

_MOST_ROUNDS = 300  # About ten are usual.
_WIDE_RATIO = 32  # Numbers that differ by more are better separated by their exponents.
_MAX_LOG_RANGE = 2048.0  # More than the range of float64.


class Intervals(NamedTuple):
    """The i-th largest eigenvalue, from 1, lies between low[i] and high[i].

    While it is alone there, `guess[i]` is the next point to try, and `move[i]` led to that.
    """

    low: Array
    high: Array
    guess: Array
    move: Array


@kernel
def bisect(team: Team, d: Array, e: Array, hollow: bool, tolerance: float, tape: Any) -> Array:
    """The eigenvalues, unordered, each to full relative accuracy or to this absolute `tolerance`.

    A `hollow` matrix has a zero diagonal, and so eigenvalues in pairs ±λ. Only the positive ones
    are then computed, and the other places hold zeros.
    """
    n = len(d)
    values, band = zeros(n, np.float64), zeros((3, n + 1), np.float64)
    first, place = 0, n  # Values go in from the back, which leaves them nearly in order.
    for last in range(n):
        if last < n - 1 and not negligible(e[last], d[last], d[last + 1]):
            continue
        size = last + 1 - first
        wanted = size // 2 if hollow else size
        if size == 1 + hollow:
            values[place - 1] = abs(e[first]) if hollow else d[first]
        elif wanted:
            bounds = gershgorin(d, e, first, last)
            unit = binade(max(-bounds[0], bounds[1]))
            scale_block(d[first : last + 1], e[first:], unit, band)
            block = band[0, :size], band[1], band[2]
            found = corner_values(
                team, block, wanted, bounds, tolerance / unit, (first, last, unit), tape
            )
            for i in range(1, wanted + 1):
                values[place - i] = found[i] * unit if abs(found[i]) > 2 * ZERO else 0.0
        first, place = last + 1, place - wanted
    return values


@step_with_buffers
def corner_values(
    team: Team, block: Any, wanted: int, bounds: Any, tolerance: float, place: Any, tape: Any
) -> Array:
    """The `wanted` largest eigenvalues of an unreduced block, at the places from 1 on."""
    (d, e, _), unit = block, place[2]
    positive = wanted if wanted < len(d) else int(by_pivots(d, e, 0.0)[0])
    found = first_intervals(len(d), positive, bounds[0] / unit, bounds[1] / unit)
    probes, owners = zeros((3, round_up(wanted, STRIP)), np.float64), zeros(wanted, np.int64)
    points, counts, distances = probes[0], probes[1], probes[2]
    log_range = estimate_log_range(d, e)
    for turn in range(_MOST_ROUNDS):
        # An even spectrum gets two rounds of even cuts. Then the search for small values doubles
        # the range of its exponents in each round.
        if turn >= 2:
            log_range = min(max(2 * log_range, 4.0), _MAX_LOG_RANGE)
        busy = choose_points(found, wanted, tolerance, log_range, points, owners)
        if busy == 0:
            break
        probe(team, parts_for(team, 16 * busy * len(d)), block, busy, probes)
        narrow(found, points[:busy], counts)
        for j in range(busy):
            if owners[j]:
                is_above = counts[j] >= owners[j]
                approach(found, owners[j], points[j], is_above, distances[j], tolerance)
        record_counts(tape, found, probes, busy, place)
    return found.low


@step_with_buffers
def first_intervals(n: int, positive: int, bottom: float, top: float) -> Intervals:
    """Signs are settled first, so that no interval has zero inside it."""
    room = zeros((4, n + 2), np.float64)
    low, high = room[0], room[1]
    for i in range(1, n + 1):
        low[i], high[i] = (max(bottom, 0.0), top) if i <= positive else (bottom, min(top, 0.0))
    low[0], high[0], low[n + 1], high[n + 1] = math.inf, math.inf, -math.inf, -math.inf
    return Intervals(low, high, room[2], room[3])


@step
def choose_points(
    found: Intervals, wanted: int, tolerance: float, log_range: float, points: Array, owners: Array
) -> int:
    """Choose a point for each unknown value, and return how many. A lone value owns its point."""
    busy, first = 0, 1
    for last in range(1, wanted + 1):
        low, high = found.low[last], found.high[last]
        if high - low <= EPS * abs(high) + tolerance + ZERO:
            first = last + 1
        elif found.high[last + 1] <= low:  # The values first to last share this interval.
            count = last + 1 - first
            if count == 1 and low < found.guess[last] < high:
                points[busy], owners[busy] = found.guess[last], last
            else:
                found.move[last] = high - low
                cut_interval(low, high, log_range, points[busy : busy + count])
                for j in range(count):
                    owners[busy + j] = last if count == 1 else 0
            busy, first = busy + count, last + 1
    for j in range(busy, round_up(busy, STRIP)):  # Spare lanes must not hold a faint point.
        points[j] = 1.0
    return busy


@step
def estimate_log_range(d: Array, e: Array) -> float:
    """log(largest / smallest eigenvalue) of a graded block of norm near 1, or 0 for another."""
    smallest_norm, small_count = 1.0, 0
    for k in range(len(d)):
        row_norm = max(abs(d[k]), abs(e[k]), abs(e[k + 1]), ZERO)
        smallest_norm = min(smallest_norm, row_norm)
        small_count += _WIDE_RATIO * row_norm < 1
    return 2 - math.log(smallest_norm) if 2 * small_count > len(d) else 0.0


@step
def cut_interval(low: float, high: float, log_range: float, points: Array) -> None:
    """Spread the points over an interval. If it reaches far towards zero, spread their exponents,
    over at most `log_range`.
    """
    near, far = (low, high) if high > 0 else (high, low)
    count = len(points)
    if log_range == 0 or _WIDE_RATIO * abs(near) > abs(far):
        for j in range(count):
            points[j] = near + (j + 1) / (count + 1) * (far - near)
    else:
        log_range = min(math.log(abs(far) / max(abs(near), ZERO)), log_range)
        point, ratio = far, math.exp(-log_range / (count + 1))
        for j in range(count - 1, -1, -1):
            points[j] = point = point * ratio


@step
def narrow(found: Intervals, points: Array, counts: Array) -> None:
    """With c values above a point, it is a floor for the first c and a ceiling for the rest."""
    low, high = found.low, found.high
    for j in range(len(points)):
        c = int(counts[j])
        low[c], high[c + 1] = max(low[c], points[j]), min(high[c + 1], points[j])
    floor, ceiling = -math.inf, math.inf
    for i in range(1, len(low) - 1):
        low[-1 - i] = floor = max(low[-1 - i], floor)
        high[i] = ceiling = min(high[i], ceiling)


@step
def approach(
    found: Intervals, i: int, x: float, upwards: bool, distance: float, tolerance: float
) -> None:
    """Step from x to the lone value i: for good if that is exact, or else while steps shrink."""
    guess = x + distance if upwards else x - distance
    gap = min(found.low[i - 1] - x, x - found.high[i + 1])  # No other value is nearer to x.
    allowed_error = EPS / 2 * abs(guess) + tolerance
    if distance < gap and 2 * EPS * distance < allowed_error:
        spoilt = len(found.low) * (distance / gap) * (distance / gap)  # the part that is theirs
        if spoilt < 0.25 and spoilt * distance < allowed_error:
            found.low[i] = found.high[i] = guess
    found.guess[i], found.move[i] = guess if distance < found.move[i] / 2 else x, distance


@step
def gershgorin(d: Array, e: Array, first: int, last: int) -> tuple[float, float]:
    """An interval that holds every eigenvalue of the rows `first` to `last`."""
    low = high = d[first]
    for i in range(first, last + 1):
        radius = (abs(e[i - 1]) if i > first else 0.0) + (abs(e[i]) if i < last else 0.0)
        low, high = min(low, d[i] - radius), max(high, d[i] + radius)
    margin = 2 * EPS * max(abs(low), abs(high))
    return low - margin, high + margin
