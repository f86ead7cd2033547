"""What the device's sensors read while it was timed."""

import numpy as np
import pandas as pd

from reportgen.analysis.numbers import positive
from reportgen.results.resultset import ResultSet

SENSORS = ["power_watts", "temperature_celsius", "clock_hertz"]


def sensor_readings(telemetry: pd.DataFrame) -> pd.DataFrame:
    """The readings, with `elapsed` seconds since the first, and null where a sensor gave nothing usable."""
    known = {name: telemetry[name].where(positive(telemetry[name])) for name in SENSORS}
    time = telemetry.time.where(np.isfinite(telemetry.time))
    return telemetry.assign(elapsed=time - time.min(), **known)


def over_time(readings: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    """`elapsed, mean, low, high` of a column, in at most `most` equal spans of time."""
    known = readings[["elapsed", column]].dropna().astype(float)
    span = (known.elapsed * most / (known.elapsed.max() or 1)).clip(upper=most - 1) // 1
    return known.groupby(span.rename("span")).agg(
        elapsed=("elapsed", "mean"), mean=(column, "mean"), low=(column, "min"), high=(column, "max")
    )


def throttled_percent(results: ResultSet) -> pd.Series:
    """By case, the share of its samples that were throttled; failing those, of its readings."""
    of_samples, of_readings = (
        100 * rows.throttled.astype(float).groupby(rows.case_id).mean().dropna()
        for rows in (results.samples, results.telemetry)
    )
    return pd.concat([of_samples, of_readings.drop(of_samples.index, errors="ignore")])
