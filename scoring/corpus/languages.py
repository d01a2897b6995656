"""Language codes and names, as users write them in settings, headers and TMX files."""

import re
from collections.abc import Sequence
from functools import cache

from langcodes import Language, standardize_tag, tag_is_valid

# Words that stand beside a language's name in a header: "English words/sentences", "text_fr".
_HEADER_WORDS = re.compile(
    r"(?i)(?<![^\W_])(?:words?|sentences?|phrases?|segments?|texts?|texte|translations?|traductions?"
    r"|source|target|src|tgt|trg|lang|language)(?![^\W_])"
)
_ROLES = {"source": 0, "src": 0, "target": 1, "tgt": 1, "trg": 1}


def standard_code(code: object) -> str:
    """Returns the standard spelling of a code: `en`, `fr` and `zh-Hans` for `EN`, `fra` and `zh_Hans`."""
    text = "no" if code is False else str(code).replace("_", "-")  # YAML reads a bare no as false
    if not is_code(text):
        raise ValueError(f"'{text}' is not a language code such as fr, pt-BR or zh-Hans")
    return standardize_tag(text)


def is_code(text: str) -> bool:
    return text.isascii() and not text.lower().startswith("x-") and tag_is_valid(text)


def base_language(code: str) -> str:
    """The language without script or region; Bokmål counts as Norwegian, Mandarin as Chinese."""
    base = standardize_tag(code, macro=True).partition("-")[0]
    return {"nb": "no", "fil": "tl"}.get(base, base)


@cache
def _codes_named(label: str) -> frozenset[str]:
    text = _HEADER_WORDS.sub(" ", label).strip(" \t_-/:()[]")
    codes = {standard_code(text)} if is_code(text.replace("_", "-")) else set()
    name = re.sub(r"\s*\(.*", "", text)  # "French (Canada)"
    if len(re.split("[-_]", name)[0]) > 2:  # two letters are a code, and the names are slow to load
        try:
            language = Language.find(name)
        except LookupError:
            return frozenset(codes)
        # `find` also accepts a sentence that merely starts with a language's name.
        if len(name.split()) <= len(language.display_name().split()) and name[-1] not in ".!?":
            codes.add(language.to_tag())
    return frozenset(codes)


def _fit(label: str, language: str) -> int:
    """Rates how well a label names a language: 0 if not at all, and more if script and region agree."""
    wanted = Language.get(language).maximize()
    fits = [8 * (label == language)]  # `tgt` is a code as well as a header word
    for code in _codes_named(label):
        if base_language(code) == base_language(language):
            found = Language.get(code).maximize()
            same_script, same_region = (
                found.script == wanted.script,
                found.territory == wanted.territory,
            )
            fits.append(1 + 4 * (code == language) + 2 * same_script + same_region)
    return max(fits)


@cache
def names_language(label: str, language: str) -> bool:
    return len(label) < 60 and _fit(label, language) > 0


@cache
def find_languages(labels: tuple[str, ...], languages: tuple[str, str]) -> tuple[int, int] | None:
    """Which of the labels (codes or names) are the source and the target, if that is clear."""
    if languages[0] == languages[1]:
        named = [place for place, label in enumerate(labels) if names_language(label, languages[0])]
        return (find_roles(labels) or (named[0], named[1])) if len(named) == 2 else None
    places = []
    for language in languages:
        fits = [_fit(label, language) if len(label) < 60 else 0 for label in labels]
        best = [place for place, fit in enumerate(fits) if fit and fit == max(fits)]
        if len(best) > 1:
            # `id` is also Indonesian's code, `no` Norwegian's; a spelt-out name says more.
            best = [place for place in best if labels[place].lower() not in ("id", "no")]
        if len(best) != 1:
            return None
        places.append(best[0])
    return (places[0], places[1]) if places[0] != places[1] else None


def side_labels(languages: tuple[str, str]) -> tuple[str, str]:
    """Names the two sides by their languages, unless those are the same."""
    return ("source", "target") if languages[0] == languages[1] else languages


def is_generic_label(label: str) -> bool:
    """Whether a label is a header that names no language, such as "Phrase" or "Target text"."""
    return bool(label.strip()) and not _HEADER_WORDS.sub("", label).strip(" _-/:")


def find_roles(labels: Sequence[str]) -> tuple[int, int] | None:
    """Which labels are `source` and `target`, or `src` and `tgt`."""
    roles = [
        _ROLES.get(re.sub(r"[ _-]?(text|sentence)$", "", label.strip().lower())) for label in labels
    ]
    if roles.count(0) == roles.count(1) == 1:
        return roles.index(0), roles.index(1)
    return None
