"""Comparing names as people type them, whatever the database's own rules."""

import re
import unicodedata
from functools import lru_cache

_PLAIN = {
    "\N{LATIN SMALL LETTER DOTLESS I}": "i",
    "\N{LATIN SMALL LETTER AE}": "ae",
    "\N{LATIN SMALL LIGATURE OE}": "oe",
    "\N{LATIN SMALL LETTER ETH}": "d",
    "\N{LATIN SMALL LETTER THORN}": "th",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{MODIFIER LETTER APOSTROPHE}": "'",
    "\N{ARABIC TATWEEL}": "",
}
_ACCENTED = re.compile(r"LATIN SMALL LETTER ([A-Z]) WITH .+")
"""For the letters that Unicode does not decompose, such as ø, ł and đ."""
_WHOLE_NUMBER = re.compile(r"'?(\d+|\d{1,3}(?:[,. ']\d{3})+)(?:[.,]00?)?")


def caseless(text: str) -> str:
    """Unicode's canonical caseless form. Accents still count."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).casefold())


def folded(text: str) -> str:
    """Without case or accents, and with single spaces. The vowel signs of Indic scripts stay."""
    if not text.isascii():
        text = "".join(map(_plain, caseless(unicodedata.normalize("NFKD", text))))
    return " ".join(text.lower().split())


def loose(name: str) -> str:
    """The same for names that a typist or a spreadsheet may have made of one: 0101 and 101."""
    if number := _WHOLE_NUMBER.fullmatch(name := folded(name)):
        return re.sub(r"\D", "", number[1]).lstrip("0")
    return name


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    if unicodedata.combining(character) or unicodedata.category(character) == "Cf":
        return ""
    if accented := _ACCENTED.fullmatch(unicodedata.name(character, "")):
        return accented[1]
    return _PLAIN.get(character, character)
