"""The strings of Netica's text format, which is ASCII.

A backslash and two hexadecimal digits stand for a byte. A string that opens with the bytes FF FE is UTF-16, and any
other is in Windows' Western code page.
"""

import re

_ESCAPE = re.compile(r"\\(?:([0-9A-F]{2})|\n\s*(?:\\\|)?|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}
_SPELLINGS = {byte: f"\\{byte:02X}" for byte in range(256) if not 32 <= byte < 127}
_SPELLINGS |= {ord(character): f"\\{letter}" for letter, character in _ESCAPED.items()}
_WIDE = '"\\FF\\FE'


def decode(word: str) -> str:
    """A backslash at the end of a line joins it to the next, less that line's indentation and a `\\|`."""
    if not word.startswith('"'):
        return word
    is_wide = word.startswith(_WIDE)

    def resolve(escape: re.Match[str]) -> str:
        if escape[1]:
            return bytes.fromhex(escape[1]).decode("latin-1" if is_wide else "cp1252", "replace")
        return _ESCAPED.get(escape[2], escape[0]) if escape[2] else ""

    text = _ESCAPE.sub(resolve, word[1:-1])
    return (text.encode("latin-1", "replace").decode("utf-16", "replace") if is_wide else text).replace("\r", "")


def encode(text: str) -> str:
    """As UTF-16 unless it is ASCII, since the reader's code page is not known."""
    if text.isascii():
        return f'"{text.translate(_SPELLINGS)}"'
    return f'{_WIDE}{text.encode("utf-16-le", "replace").decode("latin-1").translate(_SPELLINGS)}"'
