"""Measures Maskwright beside other engines, through Python, and prints Markdown tables."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]

# One thread each. Libraries read these as they load.
os.environ.update(
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    RAYON_NUM_THREADS="1",
    TOKENIZERS_PARALLELISM="false",
    TORCHINDUCTOR_COMPILE_THREADS="1",
)
