"""Training: corpus readers, one loop for both models, metrics and recipes."""
