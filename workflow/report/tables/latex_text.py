"""Turns any text into LaTeX that prints it, with no packages."""

import re
import unicodedata
from functools import cache
from itertools import groupby

# pdfLaTeX stops at a character that it has no font for.
OTHER_SCRIPT = (
    "% pdfLaTeX prints [?] for letters that it has no font for, unless you define \\othertext.\n"
    r"\providecommand{\othertext}[1]{\ifdefined\Umathcode#1\else"
    r"\GenericWarning{}{LaTeX Warning: [?] stands for text that needs XeLaTeX or LuaLaTeX}[?]\fi}"
)
MAY_BREAK = "\N{ZERO WIDTH SPACE}"
_COMMANDS = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\symbol{34}}",
    "`": r"\textasciigrave{}",
    # Braces keep these from joining a ligature, or the `\\` before them.
    **{sign: f"{{{sign}}}" for sign in "[*"},
    "−": "$-$",
    "–": r"\textendash{}",
    MAY_BREAK: r"\allowbreak{}",
    "\N{NO-BREAK SPACE}": "~",
    "\N{NARROW NO-BREAK SPACE}": r"\,",
}
# LaTeX knows these as they are: the first in its default font encoding, the second in T1.
_KNOWN, _KNOWN_IN_T1 = "ßæÆœŒøØłŁı¿¡—‘’“”…£€§°©®×±·", "«»‹›„‚ðÐþÞđĐąĄęĘįĮųŲ"
_ACCENTS = {
    unicodedata.lookup(f"COMBINING {name}"): command
    for command, name in {
        "`": "GRAVE ACCENT",
        "'": "ACUTE ACCENT",
        "^": "CIRCUMFLEX ACCENT",
        "~": "TILDE",
        "=": "MACRON",
        "u": "BREVE",
        ".": "DOT ABOVE",
        '"': "DIAERESIS",
        "r": "RING ABOVE",
        "H": "DOUBLE ACUTE ACCENT",
        "v": "CARON",
        "c": "CEDILLA",
        "d": "DOT BELOW",
    }.items()
}


def latex_text(text: str) -> str:
    written = _letters(re.sub(r"[ \t\r\n]+", " ", unicodedata.normalize("NFC", text).strip()))
    return re.sub("-(?=-)|'(?=')", r"\g<0>{}", written)


def _letters(text: str) -> str:
    written = ""
    for is_latin, run in groupby(text, lambda letter: _latin(letter) is not None):
        letters = "".join(_latin(letter) or letter for letter in run)
        written += letters if is_latin else rf"\othertext{{{letters}}}"
    return written


@cache
def _latin(letter: str) -> str | None:
    """How pdfLaTeX can print a letter, if it can."""
    if letter in _COMMANDS:
        return _COMMANDS[letter]
    if unicodedata.category(letter) in ("Cc", "Cs"):
        return "?"
    if letter.isascii() or letter in _KNOWN:
        return letter
    if letter in _KNOWN_IN_T1:
        return rf"{{\ifdefined\Umathcode\else\fontencoding{{T1}}\selectfont\fi {letter}}}"
    parts = unicodedata.normalize("NFD", letter)
    base, accent = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and accent in _ACCENTS:
        return rf"\{_ACCENTS[accent]}{{{base}}}"
    return None
