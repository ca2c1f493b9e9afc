# The bundled dhg-base, and the teacher of dhg-small. It continues from the bundled weights.
# To train a teacher from a public encoder instead, use dhg-teacher.
start: dhg-base
train: [mentions, written, written, topics, laptop14, rest14, dmaste/home, dmaste/fashion]
caps: {laptop14: 2200, rest14: 1600, dmaste/home: 150, dmaste/fashion: 150}
# Laptops and restaurants get SemEval's aspects, and other domains those of the labelling guide.
aspect_styles: {mentions@laptop: guide, mentions@restaurant: guide, written@laptop: guide, written@restaurant: guide}
opinion_styles: {laptop14: semeval, rest14: semeval, dmaste/home: dmaste, dmaste/fashion: dmaste}
dev: [mentions, laptop14, rest14, dmaste/beauty]
held_out: [hotels15]
epochs: 1
encoder_learning_rate: 7.0e-5
graph_learning_rate: 1.0e-3
warmup: 0.03
frozen_layers: 6
encoder_dropout: false
packed_proportion: 0.1
packed_bits: 2
