# The built-in models, whole and layer by layer: inference, and the two passes of a training step.
title: Models
measure: {seconds: 0.3}

models:
  - {model: encoder, mode: [forward, forward_backward]}
  - {model: resnet, mode: [forward, forward_backward]}
  - {model: dlrm, mode: [forward, forward_backward]}
