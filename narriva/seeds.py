"""Seeds and digests that are the same in every process."""

import hashlib
import json

import numpy as np


def digest(*parts: object) -> str:
    """Return a hash of the parts, as 32 hexadecimal digits."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def derive(*parts: object) -> int:
    """Return a 48-bit seed that depends only on the parts."""
    return int(digest(*parts)[:12], 16)


def generator(*parts: object) -> np.random.Generator:
    """Return a random number generator whose seed depends only on the parts."""
    return np.random.default_rng(derive(*parts))
