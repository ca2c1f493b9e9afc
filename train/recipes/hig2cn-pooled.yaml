# The first stage of hig2cn-base. Hotels and beauty products stay out, as domains that it has not seen.
model: hig2cn
encoder: FacebookAI/roberta-base
revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
processor:
  cloze_model: FacebookAI/roberta-base
  cloze_revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
train: [laptop14, laptop14, rest14, rest14, mams, acos, dmaste/fashion, dmaste/home, service]
caps: {acos: 700, dmaste/fashion: 400, dmaste/home: 300, service: 400}
rewrites: 1400
dev: [laptop14, rest14, mams]
held_out: [hotels15, dmaste/beauty]
epochs: 2
encoder_learning_rate: 3.0e-5
graph_learning_rate: 3.0e-4
frozen_layers: 3
