# What fusing elementwise chains gains, at the size that PyTorch's tensorexpr benchmarks use.
title: Elementwise fusion
measure: {rounds: 3}

benchmarks:
  - op: fusion
    impl: [eager, compile]
    mode: [forward, forward_backward]
    params: {n: 2^25}
  - op: fusion
    when: gpu
    impl: triton
    params: {n: 2^25}
