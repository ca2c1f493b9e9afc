"""The training loop, and the data and models that it needs."""
