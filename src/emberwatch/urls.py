"""Addresses as they may be shown."""

import re

# Up to the last @, as people paste passwords that hold @, / or # without escaping them.
_IN_LOGIN = re.compile(r"(://[^:/]*:).*@", re.DOTALL)
# Some cameras and databases take it as a parameter.
_IN_PARAMETER = re.compile(r"((?:password|passwd|pass|pwd|token|secret)=)[^&]*", re.IGNORECASE)


def without_password(url: str) -> str:
    """`url` with *** for its password. Text that is no URL comes back as it is."""
    if "://" not in url:
        return url
    return _IN_LOGIN.sub(r"\1***@", _IN_PARAMETER.sub(r"\1***", url))
