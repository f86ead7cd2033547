"""Models that are a formula with a few constants, which are fitted to the cases. Each takes shapes and log times."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from reportgen.analysis.inference import Numbers
from reportgen.analysis.prediction.features import Shapes

Predictor = Callable[[Shapes], Numbers]

_CACHE_SIZES = 2.0 ** np.arange(19, 30)
_MOST_KNOTS = 16


def roofline(shapes: Shapes, times: Numbers) -> Predictor:
    """Launch latency, plus the longer of FLOPs at one rate and bytes at another."""
    return _slowest_of(("flops", "bytes"), shapes, times)


def deep_roofline(shapes: Shapes, times: Numbers) -> Predictor:
    """With a third limit: a product too small to fill the device takes as long as one of its sums."""
    return _slowest_of(("flops", "bytes", "depth"), shapes, times)


def _slowest_of(limits: tuple[str, ...], shapes: Shapes, times: Numbers) -> Predictor:
    names = [name for name in limits if name in shapes.sizes and np.isfinite(shapes.sizes[name]).any()]
    usual = [np.nanmedian(shapes.sizes[name]) for name in names]

    def work(of: Shapes) -> Numbers:
        columns = [np.nan_to_num(of.sizes[name], nan=middle) for name, middle in zip(names, usual, strict=True)]
        return np.log(np.array(columns or [np.ones(len(of))]).clip(1))

    def seconds(constants: Numbers, logs: Numbers) -> Numbers:
        return np.asarray(np.logaddexp(constants[0], (logs + constants[1:, None]).max(0)))

    logs = work(shapes)
    start = np.array([np.quantile(times, 0.05) - 0.7, *np.quantile(times - logs, 0.25, axis=1)])
    fitted = optimize.least_squares(
        lambda constants: seconds(constants, logs) - times, start, loss="soft_l1", f_scale=0.1, max_nfev=40
    )
    return lambda of: seconds(fitted.x, work(of))


def lookups(shapes: Shapes, times: Numbers) -> Predictor:
    """An embedding lookup's traffic, all of it from memory."""
    return _sum_of_costs(shapes, times, lambda of: _lookup_terms(of, 0))[0]


def cached_lookups(shapes: Shapes, times: Numbers) -> Predictor:
    """The same with a share of the rows in a cache, whose size is the one that fits best."""

    def fit(cache_bytes: float) -> tuple[Predictor, float]:
        return _sum_of_costs(shapes, times, lambda of: _lookup_terms(of, cache_bytes))

    return min(map(fit, _CACHE_SIZES), key=lambda fitted: fitted[1])[0]


def hit_rate(cache_bytes: float, table_bytes: Numbers, rows: Numbers, skewed: Numbers) -> Numbers:
    """The share of lookups whose row is in the cache. Under Zipf's law, the first k rows get about ln k of them."""
    share = np.minimum(cache_bytes / table_bytes, 1)
    return np.where(skewed > 0, np.log1p(share * rows) / np.log1p(rows), share)


def _lookup_terms(shapes: Shapes, cache_bytes: float) -> Numbers:
    sizes = shapes.sizes
    hits = hit_rate(cache_bytes, sizes["table_bytes"], sizes["rows"], sizes["skewed"])
    held = np.minimum(cache_bytes, sizes["table_bytes"])  # the backward pass writes a gradient for every row
    traffic = [amount * share for amount in (sizes["bytes"], sizes["lookups"]) for share in (hits, 1 - hits)]
    return np.nan_to_num([np.ones(len(shapes)), sizes["bags"], *traffic, held, sizes["table_bytes"] - held]).T


def _sum_of_costs(shapes: Shapes, times: Numbers, terms: Callable[[Shapes], Numbers]) -> tuple[Predictor, float]:
    """A cost, never negative, for each unit of each term; and how well that fits. Errors count in proportion."""
    relative, weights = terms(shapes) / np.exp(times)[:, None], np.ones(len(times))
    scale = np.maximum(relative.max(0), 1e-300)
    for _ in range(4):
        costs = optimize.nnls(relative / scale * weights[:, None], weights, maxiter=1000)[0] / scale
        errors = np.log(np.maximum(relative @ costs, 1e-9))
        weights = (1 + (errors / 0.2) ** 2) ** -0.5
    least = np.exp(times.min()) / 10
    return lambda of: np.log(np.maximum(terms(of) @ costs, least)), float(np.abs(errors).mean())


def three_regimes(shapes: Shapes, times: Numbers) -> Predictor:
    """A collective, for each number of ranks: a constant latency, a rise, and then the peak bandwidth."""

    def ranks(of: Shapes) -> Numbers:
        return np.log(np.nan_to_num(of.sizes.get("ranks", np.ones(len(of))), nan=1).clip(1))

    def sizes(of: Shapes) -> Numbers:
        return np.log(np.nan_to_num(of.sizes["bytes"], nan=1).clip(1))

    own, measured = ranks(shapes), np.unique(ranks(shapes))
    curves = [_regimes(sizes(shapes)[own == count], times[own == count]) for count in measured]

    def predict(of: Shapes) -> Numbers:
        by_ranks = np.array([curve(sizes(of)) for curve in curves]).T
        return np.array([np.interp(count, measured, row) for count, row in zip(ranks(of), by_ranks, strict=True)])

    return predict


def _regimes(sizes: Numbers, times: Numbers) -> Callable[[Numbers], Numbers]:
    knots = np.linspace(sizes.min() - 1e-6, sizes.max(), _MOST_KNOTS)
    fits = []
    for place, rise in enumerate(knots[:-1]):
        for peak in knots[place + 1 :]:
            along = np.clip((sizes - rise) / (peak - rise), 0, 1)
            terms, rest = np.array([1 - along, along]).T, times - np.maximum(sizes - peak, 0)
            ends = np.linalg.lstsq(terms, rest, rcond=None)[0] if np.ptp(along) else np.repeat(np.median(rest), 2)
            fits.append((np.abs(terms @ ends - rest).sum(), rise, peak, ends))
    _, rise, peak, ends = min(fits, key=lambda fit: fit[0])
    return lambda at: np.interp(at, [rise, peak], ends) + np.maximum(at - peak, 0)
