# The first stage of dhg-small: every labelled corpus, each in its own annotation style.
model: dhg
encoder: sentence-transformers/all-MiniLM-L6-v2
revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
config: {steps: 2, average_neighbours: true}
train:
  [mentions, mentions, written, written, topics, laptop14, laptop14, rest14, rest14, dmaste/home, dmaste/fashion,
   memd/clothing, memd/hotel, memd/laptop, memd/restaurant]
caps: {dmaste/home: 500, dmaste/fashion: 500, memd/clothing: 800, memd/hotel: 800, memd/restaurant: 1200}
# Laptops and restaurants get SemEval's aspects, and other domains those of the labelling guide.
aspect_styles:
  {mentions@laptop: guide, mentions@restaurant: guide, written@laptop: guide, written@restaurant: guide,
   memd/clothing: memd, memd/hotel: memd, memd/laptop: memd, memd/restaurant: memd}
opinion_styles:
  {laptop14: semeval, rest14: semeval, dmaste/home: dmaste, dmaste/fashion: dmaste,
   memd/clothing: memd, memd/hotel: memd, memd/laptop: memd, memd/restaurant: memd}
dev: [mentions, laptop14, rest14, dmaste/beauty]
held_out: [hotels15]
epochs: 1
batch_size: 32
encoder_learning_rate: 3.0e-4
graph_learning_rate: 1.5e-3
encoder_dropout: false
