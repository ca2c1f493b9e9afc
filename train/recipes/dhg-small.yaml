# The bundled dhg-small. With more time, raise the caps and epochs, and add the other reviews/* domains.
# The teacher labels no laptop reviews, since it misses many of SemEval's laptop aspects.
after: dhg-styles
model: dhg
encoder: sentence-transformers/all-MiniLM-L6-v2
revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
config: {steps: 2, average_neighbours: true}
train:
  [mentions, written, written, topics, laptop14, laptop14, laptop14, laptop14, rest14, rest14, dmaste/home,
   dmaste/fashion]
teacher: dhg-base
unlabelled: [reviews/restaurant, reviews/apps, reviews/services, reviews/airline]
caps:
  {dmaste/home: 200, dmaste/fashion: 200, reviews/restaurant: 500, reviews/apps: 700, reviews/services: 300,
   reviews/airline: 150}
aspect_styles:
  {mentions@laptop: guide, mentions@electronics: guide, mentions@phone: guide, mentions@restaurant: guide,
   written@laptop: guide, written@restaurant: guide}
opinion_styles: {laptop14: semeval, rest14: semeval, dmaste/home: dmaste, dmaste/fashion: dmaste}
dev: [mentions, laptop14, rest14, dmaste/beauty]
held_out: [hotels15]
epochs: 1
batch_size: 32
encoder_learning_rate: 2.5e-4
graph_learning_rate: 1.2e-3
warmup: 0.03
encoder_dropout: false
packed_proportion: 0.08
packed_bits: 4
