# The run that is kept in format-1/.
title: Format 1
predict: true
measure: {rounds: 3, seconds: 2ms, threads: 1}
roofline: {dtypes: [float32]}
benchmarks:
  - op: linear
    params: {m: 8..256, n: 8..256, k: 8..256}
    sample: {count: 22}
  - {op: add, dtype: [float32, bfloat16], params: {n: 4096}, threshold: 10%}
  - {op: softmax, impl: [eager, triton], mode: backward, params: {rows: 16, width: 64}}
models:
  - {model: dlrm, params: {batch: 16, tables: 2, rows: 100, width: 16, pooling: 2, hidden: 32}}
