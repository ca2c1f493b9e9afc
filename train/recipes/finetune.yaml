# What `absa-train finetune` runs. The command supplies start, train and output.
epochs: 6
batch_size: 8
encoder_learning_rate: 5e-5
graph_learning_rate: 3e-4
warmup: 0.1
