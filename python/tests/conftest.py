import numpy as np
import pytest


@pytest.fixture
def field():
    """Smooth values between -10 and 10, with a little noise."""
    t, y, x = np.ogrid[:12, :40, :50]
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, (12, 40, 50))
    return (9 * np.sin(x / 9 + t / 5) * np.cos(y / 13) + noise).astype("f4")
