"""Where the data folder is. Commands need this without the cost of importing the settings."""

from pathlib import Path

import platformdirs
import xxhash

ADDRESS_FILE = "address"
"""In the data folder, the address at which it was last served."""


def default_data_dir() -> Path:
    return platformdirs.user_data_path("wordprior")


def instance_of(data_dir: Path) -> str:
    """Tells a command whether a server uses its data folder, without showing where that is."""
    return xxhash.xxh3_64_hexdigest(bytes(data_dir.resolve()))
