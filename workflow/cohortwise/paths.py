"""Where the workflow's own files are, in a checkout and in an installed wheel alike."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
STAN = ROOT / "stan"
CONFIG = ROOT / "config"
SNAKEFILE = ROOT / "workflow" / "Snakefile"
PROFILES = ROOT / "workflow" / "profiles"


def cache_folder() -> Path:
    """Holds CmdStan and compiled programs. On a cluster, every node must see it."""
    return Path(os.environ.get("COHORTWISE_CACHE") or user_cache_path("cohortwise")).resolve()
