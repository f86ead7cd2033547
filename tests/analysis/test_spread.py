import pytest

from reportgen.analysis.spread import relative_samples, spread_percent, thinned
from tests.builders import case, result_set


def spread_of(*samples):
    row = case(seconds=3.0)
    rows = [{"case_id": row["case_id"], "clock": clock, "seconds": seconds} for clock, seconds in samples]
    results = result_set([row], samples=rows)
    return spread_percent(relative_samples(results)).dropna().tolist()


def test_spread_is_the_middle_half_by_the_headline_clock():
    device = [("device", seconds) for seconds in (1.0, 2.0, 3.0, 4.0, 50.0)]
    assert spread_of(*device, ("host", 99.0), ("host", 98.0)) == pytest.approx([100 * (4 - 2) / 3])


def test_one_sample_has_no_spread():
    assert spread_of(("host", 3.0)) == []


def test_thinning_keeps_both_ends():
    assert thinned(range(101), 3) == [0, 50, 100]
    assert thinned([7, 8], 5) == [7, 8]
