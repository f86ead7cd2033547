"""What the families share."""

from typing import Any

FLOATS = ("float64", "float32", "float16", "bfloat16")
INTEGERS = ("int64", "int32", "int16", "int8")
FLOAT8 = ("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz")
NUMBERS = FLOATS + INTEGERS
BITS = (*INTEGERS, "bool")
ANY = (*NUMBERS, "bool")

BY_LENGTH: dict[str, Any] = {"sizes": {"n": 2**20}, "gpu_sizes": {"n": 2**26}}
BY_ROWS: dict[str, Any] = {"sizes": {"rows": 1024, "width": 1024}, "gpu_sizes": {"rows": 8192, "width": 4096}}
