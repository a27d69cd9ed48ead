"""Seeds and digests that are the same in every process."""

import hashlib
import json

import numpy as np


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def derive(*parts: object) -> int:
    return int(digest(*parts)[:12], 16)


def generator(*parts: object) -> np.random.Generator:
    return np.random.default_rng(derive(*parts))
