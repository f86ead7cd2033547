import numpy as np
import pandas as pd
import pytest

from reportgen.units import Unit, binary_size, format_value


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (1.234e-6, Unit.SECONDS, "1.23 µs"),
        (0.0009996, Unit.SECONDS, "1.00 ms"),
        (1e-3, Unit.SECONDS, "1.00 ms"),
        (1e-9, Unit.SECONDS, "1.00 ns"),
        (4000.0, Unit.SECONDS, "4,000 s"),
        (0.0, Unit.SECONDS, "0 s"),
        (12.0, Unit.BYTES, "12 B"),
        (999.6e9, Unit.FLOPS_PER_SECOND, "1.00 TFLOP/s"),
        (50.8e9, Unit.BYTES_PER_SECOND, "50.8 GB/s"),
        (0.038, Unit.PERCENT, "0.038%"),
        (0.00002, Unit.PERCENT, "<0.01%"),
        (9.96, Unit.PERCENT, "10%"),
        (651.4, Unit.PERCENT, "651%"),
        (0.95, Unit.CHANGE, "-5.0%"),
        (1234567, Unit.COUNT, "1,234,567"),
    ],
)
def test_numbers_as_people_read_them(value, unit, text):
    assert format_value(value, unit) == text


@pytest.mark.parametrize("value", [None, float("nan"), np.inf, np.float32("nan"), pd.NA])
def test_unknown_is_a_dash_in_every_unit(value):
    assert {format_value(value, unit) for unit in Unit} == {"–"}


def test_cache_sizes_are_binary():
    assert [binary_size(size) for size in (49152, 1310720, 2**30)] == ["48 KiB", "1.25 MiB", "1 GiB"]
