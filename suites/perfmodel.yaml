# Shapes drawn at random, to learn each operator's time from; and three models, to hold the sums against.
title: Performance models
predict: true
plugins: [perfmodel_ops.py]
# Many short rounds: a busy moment then spoils few of a case's times.
measure: {rounds: 7, seconds: 15ms}

benchmarks:
  - op: embedding_lookup
    when: cpu
    mode: [forward, backward]
    params: {batch: 64..2048, tables: 1..16, rows: 1000..200000, width: 16..128 by 16, pooling: 2..64}
    sample: {count: 120, limits: {tables * rows * width: 2^24, batch * tables * pooling * width: 2^17..2^24}}
  - op: linear
    when: cpu
    cases:
      - {m: 8..4096, n: 1..2048, k: 8..2048}
      - {m: 128..4096 by 32, n: 64..2048 by 32, k: 64..2048 by 32}
    sample: {count: 50, limits: {m * n * k: 2^14..2^29}}
  - op: conv2d
    when: cpu
    mode: [forward, backward]
    cases:
      - {batch: 4..64, channels: 16..256 by 16, size: 8..64 by 2, filters: 16..256 by 16, stride: [1, 2], padding: 1}
      - {batch: 4..64, channels: 16..256 by 16, size: 8..64 by 2, filters: 16..256 by 16, stride: [1, 2], kernel: 1}
      - {batch: 4..64, channels: 3..16, size: 8..64 by 2, filters: 16..256 by 16, stride: [1, 2], padding: 1}
    sample:
      count: 45
      limits: {batch * channels * filters * size^2 * kernel^2: 2^22..2^29, batch * filters * size^2: 2^21}
  - op: conv1d
    when: cpu
    mode: [forward, backward]
    params: {batch: 2..64, channels: 16..256 by 16, size: 32..2048, filters: 16..256 by 16, kernel: [3, 5, 7]}
    sample: {limits: {batch * channels * filters * size * kernel: 2^21..2^28}}
  - op: concat
    when: cpu
    params: {rows: 32..4096, width: 16..1024, parts: 2..16}
    sample: {limits: {rows * width * parts: 2^21}}
  - op: [transpose, layer_norm]
    when: cpu
    params: &matrices {rows: 32..4096, width: 32..2048 by 8}
    sample: {limits: {rows * width: 2^21}}
  - op: tril
    when: cpu
    mode: [forward, backward]
    params: *matrices
    sample: {limits: {rows * width: 2^21}}
  - op: batch_norm
    when: cpu
    mode: [forward, backward]
    params: &channels {batch: 4..64, channels: 16..256 by 8, size: 32..4096 by 16}
    sample: {limits: {batch * channels * size: 2^21}}
  - op: memcpy
    when: cpu
    params: {n: 2^10..2^23}
    sample: {}
  - op: [all_reduce, all_to_all]
    when: cpu
    measure: {rounds: 15, seconds: 40ms} # ranks that share few cores wait for each other unevenly
    params: {n: 2^6..2^21 by 2, ranks: 2}
    sample: {}

  # What the models need besides.
  - op: [add, gelu, relu, sigmoid]
    when: cpu
    params: {n: 2^9..2^21}
    sample: {count: 24}
  - op: batch_norm_inference
    when: cpu
    params: *channels
    sample: {limits: {batch * channels * size: 2^21}}
  - op: attention
    when: cpu
    params: {batch: 1..16, heads: 2..16, length: 32..512 by 16, width: [32, 64, 128]}
    sample: {limits: {batch * heads * length^2 * width: 2^27}}
  - op: bmm
    when: cpu
    params: {batch: 16..4096, m: 4..64, n: 4..64, k: 16..256 by 16}
    sample: {count: 120, limits: {batch * m * n * k: 2^25}}
  - op: mean
    when: cpu
    params: {rows: 64..8192, width: 16..1024 by 16}
    sample: {count: 24, limits: {rows * width: 2^20}}
  - op: index
    when: cpu
    params: {rows: 64..4096, picks: 8..512}
    sample: {count: 24, limits: {rows * picks: 2^18}}

  - op: embedding_lookup
    when: gpu
    mode: [forward, backward]
    params: {batch: 256..16384, tables: 1..16, rows: 1e4..2e6, width: 32..256 by 32, pooling: 2..64}
    sample: {count: 60, limits: {tables * rows * width: 2^28, batch * tables * pooling * width: 2^28}}
  - op: linear
    when: gpu
    cases:
      - {m: 64..32768, n: 1..8192, k: 8..8192}
      - {m: 1024..32768 by 64, n: 128..8192 by 64, k: 128..8192 by 64}
    sample: {count: 50, limits: {m * n * k: 2^18..2^37}}
  - op: conv2d
    when: gpu
    mode: [forward, backward]
    cases:
      - {batch: 16..256, channels: 32..1024 by 32, size: 8..128 by 2, filters: 32..1024 by 32, stride: [1, 2], padding: 1}
      - {batch: 16..256, channels: 32..1024 by 32, size: 8..128 by 2, filters: 32..1024 by 32, stride: [1, 2], kernel: 1}
      - {batch: 16..256, channels: 3..32, size: 8..128 by 2, filters: 32..1024 by 32, stride: [1, 2], padding: 1}
    sample:
      count: 26
      limits: {batch * channels * filters * size^2 * kernel^2: 2^27..2^38, batch * filters * size^2: 2^28}
  - op: conv1d
    when: gpu
    mode: [forward, backward]
    params: {batch: 8..256, channels: 32..1024 by 32, size: 64..8192, filters: 32..1024 by 32, kernel: [3, 5, 7]}
    sample: {limits: {batch * channels * filters * size * kernel: 2^26..2^35}}
  - op: concat
    when: gpu
    params: {rows: 256..32768, width: 32..4096, parts: 2..16}
    sample: {limits: {rows * width * parts: 2^27}}
  - op: [transpose, layer_norm]
    when: gpu
    params: &gpu_matrices {rows: 256..32768, width: 128..8192 by 8}
    sample: {limits: {rows * width: 2^27}}
  - op: tril
    when: gpu
    mode: [forward, backward]
    params: *gpu_matrices
    sample: {limits: {rows * width: 2^27}}
  - op: batch_norm
    when: gpu
    mode: [forward, backward]
    params: &gpu_channels {batch: 16..256, channels: 32..1024 by 32, size: 64..16384 by 16}
    sample: {limits: {batch * channels * size: 2^27}}
  - op: memcpy
    when: gpu
    params: {n: 2^12..2^28}
    sample: {}
  - op: [all_reduce, all_to_all]
    when: gpu
    params: {n: 2^8..2^27 by 2, ranks: 2}
    sample: {}

  - op: [add, gelu, relu, sigmoid]
    when: gpu
    params: {n: 2^11..2^28}
    sample: {count: 24}
  - op: batch_norm_inference
    when: gpu
    params: *gpu_channels
    sample: {limits: {batch * channels * size: 2^27}}
  - op: attention
    when: gpu
    params: {batch: 2..64, heads: 4..32, length: 128..2048 by 64, width: [32, 64, 128]}
    sample: {limits: {batch * heads * length^2: 2^28}}
  - op: bmm
    when: gpu
    params: {batch: 128..32768, m: 4..64, n: 4..64, k: 32..512 by 32}
    sample: {limits: {batch * m * n * k: 2^30}}
  - op: mean
    when: gpu
    params: {rows: 1024..131072, width: 16..2048 by 16}
    sample: {count: 24, limits: {rows * width: 2^26}}
  - op: index
    when: gpu
    params: {rows: 512..32768, picks: 8..512}
    sample: {count: 24}

models:
  - {model: encoder, measure: &whole {seconds: 0.3}}
  - {model: resnet, measure: *whole}
  - {model: dlrm, measure: *whole}
