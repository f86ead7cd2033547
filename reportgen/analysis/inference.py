"""From the logs of round times to verdicts. Plain numbers in and out; docs/comparing.md gives the reasoning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy import special

Numbers = NDArray[np.float64]

ALPHA = 0.05
# A gate decides only after these numbers of rounds, and each look spends an equal share of ALPHA.
LOOKS = (4, 6, 9, 14, 24, 48)

_MOST_BORROWED_DF = 10.0  # timing noise has long tails, so a case's own variance always keeps a say
_LEAST_DEVIATION = 1e-3  # no clock repeats better than this, whatever a few rounds happen to show


class Verdict(StrEnum):
    SLOWER = "slower"
    BROKEN = "broken"
    FASTER = "faster"
    FIXED = "fixed"
    INCONCLUSIVE = "inconclusive"
    ADDED = "added"
    REMOVED = "removed"
    SAME = "same"


@dataclass(frozen=True)
class Estimates:
    """For each case, the log of new over old. Where `error` is NaN, nothing can be said."""

    change: Numbers
    error: Numbers  # its standard error
    df: Numbers
    lasting: Numbers  # the part of `error` that more rounds would not remove
    tests: int = 1  # how many chances each case had to look changed
    drift: float = 0.0  # how far the machine itself moved: any part of that may be in `change`

    def span(self) -> tuple[Numbers, Numbers]:
        """The least and the greatest change that the drift leaves possible."""
        return self.change - max(self.drift, 0), self.change - min(self.drift, 0)

    def nearest_zero(self) -> Numbers:
        return np.asarray(np.clip(0, *self.span()))

    def p_values(self) -> Numbers:
        return np.minimum(1, self.tests * 2 * special.stdtr(self.df, -np.abs(self.nearest_zero()) / self.error))

    def reach(self, alpha: float = ALPHA) -> Numbers:
        """Half the width of the interval."""
        return np.asarray(special.stdtrit(self.df, 1 - alpha / (2 * self.tests)) * self.error)

    def preferring(self, other: "Estimates", where: NDArray[np.bool_]) -> "Estimates":
        names = ("change", "error", "df", "lasting")
        return replace(self, **{name: np.where(where, getattr(other, name), getattr(self, name)) for name in names})


def paired(ratios: Sequence[Numbers]) -> Estimates:
    """`ratios` holds, for each case, the log ratio within each round."""
    rounds = np.array([len(values) for values in ratios], float)
    squares = np.array([np.sum((values - values.mean()) ** 2) if len(values) else 0 for values in ratios])
    variance, df = moderate(squares, rounds - 1)
    change = np.array([values.mean() if len(values) else np.nan for values in ratios])
    error = np.where(rounds > 1, np.sqrt(variance / np.maximum(rounds, 1)), np.nan)
    return Estimates(change, error, df, np.zeros(len(ratios)), tests=len(LOOKS))


def moderate(squares: Numbers, df: Numbers) -> tuple[Numbers, Numbers]:
    """Each case's variance drawn towards those of the others, and its degrees of freedom (Smyth, 2004).

    The more alike the cases' variances are, the more each borrows.
    """
    known = df > 0
    variance = np.full(len(df), np.nan)
    variance[known] = np.maximum(squares[known] / df[known], _LEAST_DEVIATION**2)
    if known.sum() < 3:
        return variance, np.where(known, df, np.nan)
    half = df[known] / 2
    logs = np.log(variance[known]) - special.digamma(half) + np.log(half)
    excess = logs.var(ddof=1) - special.polygamma(1, half).mean()
    candidates = np.linspace(0.1, min(_MOST_BORROWED_DF, df[known].sum() - df[known].max()), 100)
    borrowed = candidates[np.abs(special.polygamma(1, candidates / 2) - excess).argmin()]
    prior = np.exp(logs.mean() + special.digamma(borrowed / 2) - np.log(borrowed / 2))
    return (borrowed * prior + df * variance) / (borrowed + df), np.where(known, df + borrowed, np.nan)


def holm(p_values: Numbers, alpha: float = ALPHA) -> NDArray[np.bool_]:
    """Which are significant, with at most `alpha` chance that any of them is so falsely."""
    tested = np.flatnonzero(~np.isnan(p_values))
    order = tested[np.argsort(p_values[tested], kind="stable")]
    significant = np.zeros(len(p_values), bool)
    significant[order] = np.logical_and.accumulate(p_values[order] <= alpha / np.arange(len(order), 0, -1))
    return significant


@dataclass(frozen=True)
class Judgement:
    verdicts: list[Verdict]
    low: Numbers
    high: Numbers
    detectable: Numbers  # the smallest ratio that would have been significant
    effort: Numbers  # how many times the rounds would settle it; infinite where no number would


def judge(estimates: Estimates, ratios: Numbers, thresholds: Numbers) -> Judgement:
    """`ratios` are those that the report shows. Each lies inside its interval, and must agree with its verdict."""
    shown, limit = np.log(ratios), np.log1p(thresholds) + 1e-12  # exactly at the threshold is not beyond it
    reach = estimates.reach()
    (least, greatest), certain = estimates.span(), estimates.nearest_zero()
    low, high = np.minimum(least - reach, shown), np.maximum(greatest + reach, shown)
    significant = holm(estimates.p_values())
    verdicts = np.select(
        [
            significant & (np.minimum(shown, certain) > limit),
            significant & (np.maximum(shown, certain) < -limit),
            (low >= -limit) & (high <= limit),
        ],
        [Verdict.SLOWER, Verdict.FASTER, Verdict.SAME],
        Verdict.INCONCLUSIVE,
    )
    strict = estimates.reach(ALPHA / max(1, np.isfinite(estimates.error).sum()))
    # If the estimate stays where it is: beyond the threshold it must turn significant, and within it must fit.
    size, slack = np.abs(certain), np.maximum(limit - np.maximum(greatest, -least), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        wanted = estimates.error * np.where(size > limit, size / strict, slack / reach)
        room = wanted**2 - estimates.lasting**2
        effort = np.where(room <= 0, np.inf, (estimates.error**2 - estimates.lasting**2) / room)
    detectable = np.exp(np.maximum(strict, limit) + abs(estimates.drift))
    return Judgement(list(map(Verdict, verdicts)), np.exp(low), np.exp(high), detectable, effort)
