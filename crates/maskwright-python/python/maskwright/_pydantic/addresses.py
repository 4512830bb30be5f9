"""URLs and email addresses, of which Pydantic takes fewer than their formats allow."""

import re
from collections.abc import Mapping
from typing import Any

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_PORT = r"(?:[1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])"
# A label with hyphens in its third and fourth places would be decoded as Punycode, and a last
# label that is a number would make the host an IP address.
_LABEL = r"(?![^.]{2}--)[0-9A-Za-z_][0-9A-Za-z_-]*"
_NAME = rf"(?:{_LABEL}\.)*(?=[A-Za-z]){_LABEL}"
_HOST = rf"(?:{_NAME}|{_OCTET}(?:\.{_OCTET}){{3}}|\[[0-9A-Fa-f:.]+\])"
_SERVER = rf"(?:[^/?#@,]+@)?{_HOST}(?::{_PORT})?"
_PATH = "(?:[/?#].*)?"
_SCHEME = "[a-z][a-z0-9+.-]*"
# The URL Standard demands a host for these, and has rules of its own for `file`.
_SPECIAL = "(?:https?|wss?|ftp|file)"

_RESERVED_DOMAINS = ("arpa", "invalid", "local", "localhost", "onion", "test")
_RESERVED = "|".join("".join(f"[{c}{c.upper()}]" for c in name) for name in _RESERVED_DOMAINS)
EMAIL = rf'^[^"@]+@[^\[]+\.(?!(?:{_RESERVED})$)[0-9A-Za-z-]*[A-Za-z]$'
"""No quoted name or IP literal. The domain has a dot, ends in a letter and is not reserved."""


def url_pattern(schema: Mapping[str, Any]) -> str:
    """Narrows the format `uri` or `multi-host-uri`."""
    allowed = schema.get("allowed_schemes")
    servers = f"{_SERVER}(?:,{_SERVER})*" if schema["type"] == "multi-host-url" else _SERVER
    schemes = "|".join(re.sub(r"[+.]", r"[\g<0>]", it) for it in allowed) if allowed else _SCHEME
    forms = [f"(?!file:)(?:{schemes})://{servers}{_PATH}"]
    if not schema.get("host_required"):
        if not allowed or "file" in allowed:
            forms.append(f"file://(?:{_NAME})?/.*")
        if schema["type"] == "url":
            forms.append(f"(?!{_SPECIAL}:)(?:{schemes}):[^/].*")
    return f"^(?:{'|'.join(forms)})$"
