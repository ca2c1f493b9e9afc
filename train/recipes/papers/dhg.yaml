# DHG with the settings of its paper's section 3.3. The paper does not give the hidden size.
model: dhg
vectors: res15
parser: en_core_web_sm
config: {hidden_size: 300, dropout: 0.5, iterations: 2, opinions: false, average_neighbours: true}
processor: {pretokenized: true}
train: [imn/res15]
domain_dropout: 0
epochs: 200
batch_size: 32
encoder_learning_rate: 1e-4
graph_learning_rate: 1e-4
warmup: 0
decay: false
weight_decay: 0
frozen_embeddings: false
