# yaml-language-server: $schema=suite.schema.json
# `reportgen build` measures this and writes its book. `reportgen list` shows the operators.
title: My benchmarks
plugins: [my_ops.py]
measure: {rounds: 3}

benchmarks:
  - op: [add, softmax, mm]          # with no params, each gets its default size for the device

  - op: swiglu                      # from my_ops.py
    impl: [eager, in_place]
    dtype: [float32, bfloat16]
    params: {rows: [64, 1024], width: 2048}
