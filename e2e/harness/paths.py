"""Where things are. e2e/lib/common.sh names the same places for the scripts."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "firesteel"
CHART = ROOT / "charts" / "firesteel"
CRDS = ROOT / "crds"
EXAMPLES = ROOT / "manifests" / "examples"


def binary(name: str, profile: str) -> Path:
    """A binary that cargo has built in `profile`, which is `dev` or `release`."""
    target = Path(os.environ.get("CARGO_TARGET_DIR") or CACHE / "target")
    return target / ("debug" if profile == "dev" else profile) / name
