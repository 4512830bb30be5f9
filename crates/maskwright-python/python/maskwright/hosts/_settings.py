"""What a server's own options cannot say."""

import os


def closes_objects() -> bool:
    """Whether objects offer only the keys that they name, as they do by default."""
    setting = os.environ.get("MASKWRIGHT_OPEN_OBJECTS") or "0"
    if setting not in ("0", "1"):
        raise ValueError(f"MASKWRIGHT_OPEN_OBJECTS must be 0 or 1, not {setting!r}")
    return setting == "0"
