import pytest
import torch


@pytest.fixture(scope="session")
def build_perturbed_model(build_model):
    """Like ``build_model``, in float64 with random biases and norms, so no term hides behind a 0 or a 1."""

    def build_perturbed_model(model_type, **config):
        model, processor = build_model(model_type, **config)
        with torch.no_grad():
            for parameter in model.parameters():
                parameter += 0.15 * torch.randn_like(parameter)
        return model.double().requires_grad_(False), processor

    return build_perturbed_model
