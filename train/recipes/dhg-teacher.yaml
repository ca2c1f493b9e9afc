# A large teacher for a GPU, or for about a day on two cores. No bundled model has learned from it.
# Use it with: absa-train dhg-small teacher=runs/dhg-teacher
extends: dhg-styles
encoder: FacebookAI/roberta-large
revision: null
epochs: 2
encoder_learning_rate: 2.5e-5
graph_learning_rate: 5.0e-4
frozen_layers: 12
encoder_dropout: true
