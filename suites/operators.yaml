# The whole catalogue, each operator at its default size for the device.
# A family gives only the combinations that its operators have.
title: Operator catalogue
measure: {rounds: 3}

benchmarks:
  - op: &families [pointwise, reduction, norm, matmul, conv, attention, movement, embedding, collective, fusion]
    dtype: [float64, float32, float16, bfloat16]
    mode: [forward, backward]
  - op: [pointwise, reduction, matmul, movement]
    dtype: [int32, int16, int8, bool, float8]
  - op: fusion
    mode: forward_backward
  - op: attention
    dtype: [float32, bfloat16]
    mode: [forward, backward]
    params: {batch: 2, heads: 8, length: 512, width: 64, causal: true}
  - op: embedding_lookup
    params: {batch: 1024, tables: 4, rows: 50_000, width: 64, indices: [uniform, skewed]}

  # Compiling takes seconds a case on a CPU, so there it is one operator a family.
  - op: [gelu, softmax, layer_norm, mm, conv2d, attention, transpose, embedding_lookup, element_split_mul]
    when: cpu
    impl: compile
    mode: [forward, backward]

  - op: *families
    when: gpu
    impl: [compile, triton]
    dtype: [float32, float16, bfloat16]
  - op: [matmul, conv]
    when: gpu
    impl: [eager, triton]
    measure: {tf32: true}
  - op: memcpy
    when: gpu
    params: {n: 2^26, direction: [to_host, from_host]}
