import pytest

from reportgen.suite import values

READ = {
    values.parse_count: {
        **{"1e6": 1_000_000, "2^20": 1_048_576, "2**3": 8, "1_000_000": 1_000_000, "1024.0": 1024, "010": 10},
        **{"1.5E3": 1500, "9007199254740993": 9_007_199_254_740_993},
    },
    values.parse_duration: {"0.05": 0.05, "50ms": 0.05, "2 s": 2.0, "5min": 300.0, "20µs": 2e-5, "1e-2": 0.01},
    values.parse_threshold: {"2%": 0.02, "0.02": 0.02, "0.7 %": 0.007, "150%": 1.5, "0": 0.0},
    values.parse_bandwidth: {"3.35 TB/s": 3.35e12, "900GBps": 9e11, "1 GiB/s": 1_073_741_824.0, "5e10": 5e10},
    values.parse_compute_rate: {"67 TFLOP/s": 67e12, "1.5 PFLOPS": 1.5e15, "1979 TOPS": 1979e12, "989e12": 989e12},
    values.parse_device: {"CPU": "cpu", "auto": "auto", "gpu": "cuda", "cuda:01": "cuda:1", "cuda:0": "cuda:0"},
    values.parse_dtype: {"FP32": "float32", "torch.float32": "float32", "bf16": "bfloat16"},
    values.parse_untyped: {"no": "no", "True": True, "1e3": 1000, "0.5": 0.5, "nan": "nan", "1:30": "1:30"},
}
REFUSED = {
    values.parse_count: {
        **{"0": "less than 1", "-1": "less than 1", "1.5": "whole", "4k": "not a number", "1,024": "not a number"},
        **{"0x10": "not a number", "2^63": "limit", "1e999999999": "limit", "9^99999999": "limit", "9" * 5000: "limit"},
    },
    values.parse_duration: {"0": "more than 0", "5 parsecs": "duration", ".inf": "number", "25h": "limit"},
    values.parse_threshold: {"2": "Write 2%", "1": "Write 1%", "-2%": "not a threshold", "2x": "not a threshold"},
    values.parse_bandwidth: {"3350": "no unit", "900 Gb/s": "bits", "67 TFLOP/s": "unit", "0 GB/s": "limits"},
    values.parse_compute_rate: {"67": "no unit", "989e12 TFLOP/s": "limits", "3 TB/s": "unit"},
    values.parse_device: {"cuda:x": "cuda:1", "mps": "no device", "cuda:-1": "no device"},
    values.parse_dtype: {"flaot32": "'float32'", "tf32": "tf32: true", "fp32, bf16": "brackets"},
}


def rows(table):
    return [pytest.param(parse, *row, id=row[0][:20]) for parse, found in table.items() for row in found.items()]


@pytest.mark.parametrize(("parse", "text", "value"), rows(READ))
def test_spellings(parse, text, value):
    assert repr(parse(text)) == repr(value)


@pytest.mark.parametrize(("parse", "text", "cause"), rows(REFUSED))
def test_refusals(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)
