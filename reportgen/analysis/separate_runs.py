"""How sure a difference between two separate runs is. Their rounds understate the noise: the machine also drifts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.inference import Estimates, Numbers, moderate

ENOUGH_CASES = 6  # to learn of noise from the spread across cases
ENOUGH_BOOKS = 5  # to learn of it from the history

# Of the variance between rounds, the share that is taken to last a whole run where nothing else tells.
_LASTING_SHARE = 0.05
_MOST_LASTING_SHARE = 0.5
_ONE_ROUND_DF = 5.0
_MAD_TO_DEVIATION = 1.4826


def separate(
    old: Sequence[Numbers], new: Sequence[Numbers], between_books: Numbers, least_deviation: float
) -> Estimates:
    """`old` and `new` hold each case's log time in each round, NaN for a round that it missed.

    `between_books` is the deviation of each case's log time from book to book, NaN where there is no history.
    `least_deviation` bounds the noise of a single round from below.
    """
    alone = _against_zero(old, new, between_books, least_deviation)
    if np.isfinite(alone.error).sum() < ENOUGH_CASES or not all(_count(side).min() > 1 for side in (old, new)):
        return alone
    # While the run as a whole has not moved beyond its noise, a case is also set against the other cases.
    common = [_round_effects(side) for side in (old, new)]
    shift = np.median(alone.change)
    whole = _against_zero([common[0]], [common[1] + shift], np.array([np.nan]), least_deviation)
    rest = [
        [values - effects[: len(values)] for values in side] for side, effects in zip((old, new), common, strict=True)
    ]
    among = _against_zero(rest[0], [values - shift for values in rest[1]], between_books, least_deviation)
    clearer = (among.p_values() < alone.p_values()) & (among.change * alone.change > 0) & (among.p_values() < 0.01)
    return replace(alone.preferring(among, clearer & (whole.p_values()[0] > 0.01)), tests=2)


def _against_zero(
    old: Sequence[Numbers], new: Sequence[Numbers], between_books: Numbers, least_deviation: float
) -> Estimates:
    counts = _count(old), _count(new)
    change = np.array([np.nanmean(after) - np.nanmean(before) for before, after in zip(old, new, strict=True)])
    variance, df = moderate(_squares(old) + _squares(new), counts[0] + counts[1] - 2)
    sampling = variance * (1 / counts[0] + 1 / counts[1])
    lasting = 2 * variance * _lasting_share(change, variance, sampling)
    from_history = np.maximum(2 * between_books**2 - sampling, 0)
    lasting = np.where(np.isnan(from_history), lasting, np.maximum(from_history, 2 * variance * _LASTING_SHARE))
    error = np.sqrt(sampling + lasting)
    if (single := np.isnan(error)).any():
        across = robust_deviation(change) if len(change) >= ENOUGH_CASES else np.nan
        noise = np.maximum(np.fmax(across, np.sqrt(2) * between_books), least_deviation)
        error, df = np.where(single, noise, error), np.where(single, _ONE_ROUND_DF, df)
        lasting = np.where(single, 0, lasting)
    return Estimates(change, error, df, np.sqrt(lasting))


def _lasting_share(change: Numbers, variance: Numbers, sampling: Numbers) -> float:
    """Most cases do not change, so where they scatter more than their rounds explain, the run itself adds noise."""
    known = np.isfinite(sampling)
    if known.sum() < ENOUGH_CASES:
        return _LASTING_SHARE
    scatter = robust_deviation((change - np.median(change))[known] / np.sqrt(sampling[known]))
    share = (scatter**2 - 1) * np.median(sampling[known] / (2 * variance[known]))
    return float(np.clip(share, _LASTING_SHARE, _MOST_LASTING_SHARE))


def robust_deviation(values: Numbers) -> float:
    return float(_MAD_TO_DEVIATION * np.median(np.abs(values - np.median(values))))


def _round_effects(side: Sequence[Numbers]) -> Numbers:
    """What each round has in common: the mean, over cases, of how far it lies from each case's own mean."""
    table = np.full((len(side), max(map(len, side))), np.nan)
    for row, values in zip(table, side, strict=True):
        row[: len(values)] = values - np.nanmean(values)
    present = np.isfinite(table).sum(0)
    return np.where(present >= ENOUGH_CASES, np.nansum(table, 0) / np.maximum(present, 1), 0)


def _count(side: Sequence[Numbers]) -> Numbers:
    return np.array([np.isfinite(values).sum() for values in side], float)


def _squares(side: Sequence[Numbers]) -> Numbers:
    return np.array([np.nansum((values - np.nanmean(values)) ** 2) for values in side])
