"""Totals over launches. Amounts are added before they are divided, and a sum that lacks some launches says so."""

from typing import Any

import numpy as np
import pandas as pd

from reportgen.analysis.numbers import amounts
from reportgen.dtypes import is_float
from reportgen.results.resultset import ResultSet

KERNEL = "kernel"
LEVEL_BYTES = {"LDS": "bytes_lds", "L1": "bytes_l1", "L2": "bytes_l2", "DRAM": "bytes_dram"}
AMOUNTS = ("seconds", "flops", "bytes_dram", "bytes_dram_read", "bytes_dram_write", "bytes_l2", "bytes_l1", "bytes_lds")
FROM_TRACES = ("kineto", "model")


def level_column(measure: str, level: str) -> str:
    """`intensity` and `bytes_per_second` are DRAM's, and take the name of any other level."""
    return measure if level == "DRAM" else f"{measure}_{level.lower()}"


def workload_facts(results: ResultSet, name: str) -> dict[str, Any]:
    facts = (results.manifest.get("workloads") or {}).get(name)
    return facts if isinstance(facts, dict) else {}


def launches_of(results: ResultSet) -> pd.DataFrame:
    """The `kernels` table, with null for any number that cannot be one, and each launch's `percent_of_time`."""
    rows = results.kernels.reset_index(drop=True)
    rows = rows.assign(**{name: amounts(rows[name]) for name in (*AMOUNTS, "occupancy")})
    kind, estimated = rows.kind.fillna(KERNEL), rows.estimated.fillna(False).astype(bool)
    kernel_seconds = rows.seconds.where(kind == KERNEL)
    whole = kernel_seconds.groupby(rows.workload).transform("sum") if rows.workload.notna().any() else np.nan
    # A trace works occupancy out from the launch's settings. Only counters measure it.
    traced = [name for name in rows.workload.unique() if workload_facts(results, name).get("source") in FROM_TRACES]
    counted = ~estimated & rows[["flops", "bytes_dram"]].notna().any(axis=1)
    return rows.assign(
        name=rows.name.fillna("(unnamed)"),
        kind=kind,
        estimated=estimated,
        bytes_dram=rows.bytes_dram.fillna(rows.bytes_dram_read + rows.bytes_dram_write),
        percent_of_time=100 * kernel_seconds / whole,
        occupancy_estimated=rows.workload.isin(traced) & ~counted & rows.occupancy.notna(),
    )


class _Groups:
    def __init__(self, launches: pd.DataFrame, keys: list[str]) -> None:
        self.numbers = launches.groupby(keys, dropna=False, sort=False).ngroup().to_numpy(np.intp)
        self.keys = launches[keys].iloc[np.unique(self.numbers, return_index=True)[1]].reset_index(drop=True)

    def count(self, flags: pd.Series) -> pd.Series:
        return pd.Series(np.bincount(self.numbers[flags.to_numpy(bool)], minlength=len(self.keys)))

    def sum(self, values: pd.Series) -> pd.Series:
        """Of the known values. Null where there is none."""
        sums = np.bincount(self.numbers, values.fillna(0).to_numpy(float), len(self.keys))
        return pd.Series(sums, dtype=float).where(self.count(values.notna()) > 0)

    def ratio(self, above: pd.Series, below: pd.Series) -> pd.Series:
        """Over the launches that have both."""
        divisor = self.sum(below.where(above.notna()))
        return self.sum(above.where(below.notna())) / divisor.where(divisor > 0)


def totals(launches: pd.DataFrame, keys: list[str], kernel_work: pd.DataFrame) -> pd.DataFrame:
    """A row for each group of launches, the longest first.

    `partial` names the amounts that only some of its launches have: those are lower bounds. A rate is over the launches
    that have it, and `percent_known` is the share of the time for which both FLOPs and bytes are known.
    """
    groups, seconds = _Groups(launches, keys), launches.seconds
    count = groups.count(launches.name.notna())
    arithmetic, work = _dominant_work(launches, groups, kernel_work)
    partial = pd.Series("", index=groups.keys.index, dtype=object)
    for name in (*AMOUNTS, "occupancy"):
        partial += groups.count(launches[name].notna()).between(1, count - 1).map({True: f" {name}", False: ""})
    known = work.notna() & launches.bytes_dram.notna()
    columns = {
        "launches": count,
        "seconds": groups.sum(seconds),
        "percent_of_time": groups.sum(launches.percent_of_time),
        "mean_seconds": groups.sum(seconds) / groups.count(seconds.notna()),
        **{name: groups.sum(launches[name]) for name in AMOUNTS[1:]},
        "occupancy": groups.ratio(launches.occupancy * seconds, seconds),
        "flops_per_second": groups.ratio(work, seconds),
    }
    for level, name in reversed(LEVEL_BYTES.items()):
        columns[level_column("bytes_per_second", level)] = groups.ratio(launches[name], seconds)
        columns[level_column("intensity", level)] = groups.ratio(work, launches[name])
    rows = groups.keys.assign(
        **columns,
        arithmetic=arithmetic,
        working_set_bytes=groups.ratio(launches.bytes_dram**2, launches.bytes_dram),
        estimated=groups.count(launches.estimated) > 0,
        occupancy_estimated=groups.count(launches.occupancy_estimated) > 0,
        partial=partial.map(lambda names: names.strip() or None).astype(object),
        percent_known=100 * groups.ratio(seconds.where(known, 0), seconds),
    )
    return longest_first(rows)


def longest_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("seconds", ascending=False, kind="stable").reset_index(drop=True)


def _dominant_work(launches: pd.DataFrame, groups: _Groups, kernel_work: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each group's largest kind of arithmetic, and each launch's work: its FLOPs or, in a group of mostly integer
    matrix work, those operations. Other integer work is addresses and counters, and chooses no roof."""
    floats = kernel_work.dtype.isin([dtype for dtype in kernel_work.dtype.dropna().unique() if is_float(dtype)])
    usable = (floats | (kernel_work.unit == "matrix")) & (amounts(kernel_work["flops"]) > 0)
    parts = kernel_work.assign(is_float=floats)[usable].dropna(subset=["launch", "unit", "dtype"])
    places = pd.DataFrame({"launch": launches.launch.to_numpy(), "group": groups.numbers})
    parts = parts.merge(places, on="launch")
    sums = parts.groupby(["group", "unit", "dtype", "is_float"], as_index=False)["flops"].sum()
    largest = sums.sort_values("flops", kind="stable").drop_duplicates("group", keep="last").set_index("group")
    names = (largest.unit.astype(object) + "/" + largest.dtype.astype(object)).reindex(groups.keys.index)
    by_integers = np.isin(groups.numbers, largest.index[~largest.is_float.astype(bool)])
    integers = launches.launch.map(parts[~parts.is_float].groupby("launch")["flops"].sum()).astype(float)
    return names, launches["flops"].mask(by_integers, integers.fillna(launches["flops"] * 0))
