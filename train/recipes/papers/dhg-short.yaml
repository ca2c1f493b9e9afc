# DHG on a schedule for a CPU: a fifth of the epochs, at ten times the learning rate, which then falls.
extends: papers/dhg
epochs: 40
encoder_learning_rate: 1e-3
graph_learning_rate: 1e-3
decay: true
