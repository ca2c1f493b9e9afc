# The shipped hig2cn-base: a second stage, in which the encoder reads the target between marks.
extends: hig2cn-pooled
after: hig2cn-pooled
config: {neutral_shift: -2.0}  # MAMS has far more neutral targets than ordinary reviews do
processor: {mark_target: true}
caps: {acos: 1500}
rewrites: 1800
batch_size: 32
encoder_learning_rate: 4.0e-5
