# HIG2CN with the settings of its paper's Table 3. The paper gives neither epochs nor batch size.
model: hig2cn
encoder: google-bert/bert-base-uncased
revision: 86b5e0934494bd15c9632b12f734a8a67f723594
parser: en_core_web_sm
config: {hidden_size: 768, dropout: 0.3, layers: 3, residual: false}
processor:
  pretokenized: true
  attributes: 5
  cloze_model: google-bert/bert-base-uncased
  cloze_revision: 86b5e0934494bd15c9632b12f734a8a67f723594
train: [asgcn/rest15]
score_test: true
domain_dropout: 0
fast_cloze: false
epochs: 20
batch_size: 16
encoder_learning_rate: 1e-5
graph_learning_rate: 1e-5
warmup: 0
decay: false
weight_decay: 0.05
frozen_embeddings: false
save_every: 500
