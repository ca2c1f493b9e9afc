# HIG2CN on a schedule for a CPU.
extends: papers/hig2cn
epochs: 5
encoder_learning_rate: 3e-5
graph_learning_rate: 2e-4
warmup: 0.06
decay: true
frozen_embeddings: true
