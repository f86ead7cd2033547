# A small book, quickly: shows that everything works on this machine.
title: Smoke test
measure: {rounds: 3, seconds: 0.02}

benchmarks:
  - op: [add, softmax, mm]
    dtype: [float32, bfloat16]
  - op: [layer_norm, attention, memcpy]
  - op: linear
    mode: [forward, backward]
