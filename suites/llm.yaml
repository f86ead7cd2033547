# One layer of a 7B transformer: hidden size 4096, 32 heads of 128, feed-forward 11008, vocabulary 32000.
# Prefill takes a prompt of 2048 tokens (256 on a CPU); decode takes one token for each of 1 or 16 sequences.
title: 7B transformer shapes
measure: {rounds: 3}

benchmarks:
  # The projections: queries, keys and values together; attention's output; gate and up together; down.
  - op: mm
    when: gpu
    impl: &impls [eager, compile, triton]
    dtype: bfloat16
    cases:
      - {m: [1, 16, 2048], n: [12288, 4096, 22016], k: 4096}
      - {m: [1, 16, 2048], n: 4096, k: 11008}
      - {m: [1, 16], n: 32000, k: 4096}
  - op: [rms_norm, silu, mul, add]
    when: gpu
    impl: *impls
    dtype: bfloat16
    cases: [{rows: 1, width: 4096, n: 11008}, {rows: 2048, width: 4096, n: 22_544_384}]
  - op: attention
    when: gpu
    impl: *impls
    dtype: bfloat16
    cases:
      - {batch: 1, heads: 32, length: 2048, width: 128, causal: true}
      - {batch: [1, 16], heads: 32, length: 2048, width: 128, decode: true}

  - op: mm
    when: cpu
    dtype: bfloat16
    cases:
      - {m: [1, 16, 256], n: [12288, 4096, 22016], k: 4096}
      - {m: [1, 16, 256], n: 4096, k: 11008}
      - {m: [1, 16], n: 32000, k: 4096}
  - op: [rms_norm, silu, mul, add]
    when: cpu
    dtype: bfloat16
    cases: [{rows: 1, width: 4096, n: 11008}, {rows: 256, width: 4096, n: 2_818_048}]
  - op: attention
    when: cpu
    dtype: bfloat16
    cases:
      - {batch: 1, heads: 32, length: 256, width: 128, causal: true}
      - {batch: [1, 16], heads: 32, length: 256, width: 128, decode: true}

  # Choosing the next token.
  - op: [softmax, argmax]
    params: {rows: [1, 16], width: 32000}
