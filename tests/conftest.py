import pytest
import torch
from hypothesis import settings

import amrclassify

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("seeded")
# The tests' batches are small, and threads that spin while they wait slow everything down.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def model():
    return amrclassify.load(device="cpu")
