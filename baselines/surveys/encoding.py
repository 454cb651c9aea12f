"""Which encoding a file's text is in, where the user does not say."""

from collections.abc import Iterable

from bs4 import UnicodeDammit

# The last has a letter for every byte, and its currency signs are where Windows-1252 has them.
_USUAL = ["utf-8", "cp1252", "cp1256"]


def encoding_of(lines: Iterable[bytes]) -> str:
    """The encoding of the first line that is not ASCII, which any BOM is part of.

    Not by chardet or charset-normalizer, which judge prose, and misread tables of amounts.
    """
    line = next((line for line in lines if not line.isascii()), b" ")
    whole = line + bytes(-len(line) % 4)  # a line of UTF-16 may end within its line feed
    return str(UnicodeDammit(whole, user_encodings=_USUAL).original_encoding)


def check_encoding(name: str) -> None:
    try:
        "text".encode(name)
    except (LookupError, ValueError):
        raise ValueError(
            f"--encoding must be a name such as utf-8, cp1250, gbk or mac-roman, got {name!r}"
        ) from None


def garbling_hint(texts: Iterable[object]) -> str:
    """The end of a message that shows these texts, if another encoding would change them."""
    if all(text.isascii() and "\0" not in text for text in map(str, texts)):
        return ""
    return ". If text looks garbled, give the file's --encoding, such as cp1250"
