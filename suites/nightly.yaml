# Every family at a few sizes, in minutes.
title: Nightly benchmarks
predict: true

benchmarks:
  # Each operator at its default size for the device.
  - op: [add, gelu, sum, softmax, layer_norm, mm, linear, conv2d, attention, transpose, memcpy]
    dtype: [float32, bfloat16]
  - op: [gelu, softmax, layer_norm, linear, conv2d, attention]
    mode: backward
  - op: [linear, attention]
    mode: forward_backward

  - op: [embedding_lookup, all_reduce, all_to_all]

  # Impl against impl.
  - op: [element_split_mul, element_shared_sin, simple_dynamic_element, softmax]
    impl: [eager, compile]
  - op: [add, gelu, softmax, layer_norm, mm, attention, transpose, embedding_lookup, element_split_mul]
    when: gpu
    impl: [eager, triton]
    dtype: bfloat16
  # Energy needs seconds of steady, warm work.
  - op: mm
    when: gpu
    dtype: bfloat16
    measure: {cache: warm, seconds: 2, rounds: 3}

  # From the nearest cache out to main memory.
  - op: [add, memcpy]
    when: cpu
    params: {n: [2^12, 2^16, 2^18, 2^22, 2^24]}
  - op: softmax
    when: cpu
    params: {rows: [64, 256, 8192], width: 1024}
  - op: mm
    when: cpu
    dtype: [float64, float32, bfloat16]
    cases: [{m: 128, n: 128, k: 128}, {m: 256, n: 256, k: 256}, {m: 1024, n: 1024, k: 1024}]

  - op: [add, memcpy]
    when: gpu
    params: {n: [2^16, 2^20, 2^22, 2^24, 2^28]}
  - op: softmax
    when: gpu
    params: {rows: [256, 2048, 32768], width: 4096}
  - op: mm
    when: gpu
    dtype: [float64, float32, bfloat16]
    cases: [{m: 1024, n: 1024, k: 1024}, {m: 2048, n: 2048, k: 2048}, {m: 8192, n: 8192, k: 8192}]

  # Shapes drawn at random, for a performance model: a small part of perfmodel.yaml.
  - op: linear
    when: cpu
    params: {m: 32..2048 by 32, n: 64..1024 by 32, k: 64..1024 by 32}
    sample: {count: 24, limits: {m * n * k: 2^27}}
    measure: {seconds: 15ms}
  - op: linear
    when: gpu
    params: {m: 256..16384 by 64, n: 256..8192 by 64, k: 256..8192 by 64}
    sample: {count: 24, limits: {m * n * k: 2^36}}

# Timed whole, and profiled layer by layer.
models:
  - model: encoder
