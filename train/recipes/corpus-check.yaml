# A quick run on SemEval alone. Add one corpus to train, to see on dev data what it brings.
model: dhg
encoder: sentence-transformers/all-MiniLM-L6-v2
revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
train: [laptop14, rest14]
dev: [laptop14, rest14, dmaste/beauty]
epochs: 2
batch_size: 32
encoder_learning_rate: 2.0e-4
