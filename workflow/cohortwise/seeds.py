"""Seeds that depend on the study's seed and a stable label, never on order, batch or core count."""

import hashlib
import json

import numpy as np


def derive_seed(seed: int, *labels: str | int) -> int:
    """A 31-bit seed, which is what Stan takes."""
    return _entropy(seed, labels) % (2**31 - 1)


def generator(seed: int, *labels: str | int) -> np.random.Generator:
    return np.random.default_rng(_entropy(seed, labels))


def _entropy(seed: int, labels: tuple[str | int, ...]) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps([seed, *labels]).encode()).digest()[:16])
