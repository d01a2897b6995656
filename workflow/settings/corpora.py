"""Corpus definitions: the catalogue's, and users' own, which may build on them."""

import hashlib
import json
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

import yaml
from pydantic import AfterValidator, Field, model_validator

from gradatim.scoring.corpus.languages import base_language, standard_code
from gradatim.scoring.corpus.settings import CorpusData, Download, Entries
from gradatim.scoring.errors import InputError, unknown
from gradatim.scoring.settings import LISTED, refuse_unknown_keys

OWN_TEST = "test"  # among the named test sets, the corpus's own


def _checked_name(name: str) -> str:
    if not name or name.strip("abcdefghijklmnopqrstuvwxyz0123456789-"):
        raise ValueError(f"the name '{name}' may hold only lower-case letters, digits and hyphens")
    return name


Name = Annotated[str, AfterValidator(_checked_name)]
FileName = Annotated[str, Field(pattern=r"^[^/.][^/]*$")]


@cache
def catalogue() -> dict[str, dict[str, Any]]:
    text = Path(__file__).with_name("catalogue.yaml").read_text(encoding="utf-8")
    entries: dict[str, dict[str, Any]] = yaml.safe_load(text)
    return entries


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class Corpus(CorpusData):
    based_on: str | None = None
    downloads: dict[FileName, Download] = {}
    title: str | None = None
    licence: str | None = None
    citation: str | None = None
    synthetic: bool = False
    preset: str = "tiny"
    monolingual: Annotated[tuple[str, ...], LISTED] = ()
    tests: dict[Name, Annotated[Entries, Field(min_length=1)]] = {}

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("based_on") is None:
            return given
        refuse_unknown_keys(given, cls.model_fields)
        name = str(given["based_on"])
        if name not in catalogue():
            raise ValueError(unknown("built-in corpus", name, catalogue()))
        base = catalogue()[name]
        languages = given.get("languages")
        if "languages" not in base:
            if not isinstance(languages, list) or len(languages) != 2:
                raise ValueError(f"{name} needs two `languages`, as in [de, en]")
            base = _for_languages(base, languages)
        elif isinstance(languages, list) and sorted(map(standard_code, languages)) != sorted(
            base["languages"]
        ):
            raise ValueError(f"{name} is in {' and '.join(base['languages'])}, not {languages}")
        expected = {
            part: count for part, count in base.get("expected", {}).items() if part not in given
        }
        return {**base, "expected": expected, **given}

    @model_validator(mode="after")
    def _check_tests(self) -> Self:
        if OWN_TEST in self.tests:
            raise ValueError(
                f"`tests` needs another name than {OWN_TEST}, which is the corpus's own"
            )
        for entry in chain(*self.tests.values()):
            entry.files(self.languages)
        return self

    def definition(self) -> dict[str, Any]:
        """The settings that decide the corpus's tables, as JSON values."""
        return self.model_dump(mode="json", include=set(CorpusData.model_fields))

    def with_test(self, name: str) -> Self:
        """The corpus, with a named test set in place of its own."""
        if name == OWN_TEST:
            return self
        if name not in self.tests:
            raise InputError(unknown("test set", name, [OWN_TEST, *self.tests]))
        return self.model_copy(update={"test": self.tests[name]})

    def remote_files(self) -> dict[str, tuple[str, Download]]:
        """The file name and download of each location that is not a local path."""
        files = {name: (name, download) for name, download in self.downloads.items()}
        for entry in chain(self.train, self.dev, self.test, *self.tests.values()):
            for url in filter(is_url, entry.locations()):
                # The hash keeps two URLs apart that end alike, and a changed URL from its old file.
                name = unquote(urlsplit(url).path).rpartition("/")[2]
                files[url] = (
                    f"{hashlib.sha256(url.encode()).hexdigest()[:8]}-{name}",
                    Download(urls=(url,)),
                )
        return files


def _opus_code(given: object) -> str:
    """OPUS spells codes its own way, so they stay as typed. Its Tatoeba files Chinese under `cmn`."""
    if base_language(standard_code(given)) == "zh":
        return "cmn"
    return str(given) if given else standard_code(given)


def _for_languages(template: dict[str, Any], languages: list[object]) -> dict[str, Any]:
    source, target = map(_opus_code, languages)
    text = json.dumps(template)
    for key, value in {
        "pair": "-".join(sorted([source, target])),
        "source": source,
        "target": target,
    }.items():
        text = text.replace(f"{{{key}}}", json.dumps(value)[1:-1])
    filled: dict[str, Any] = json.loads(text)
    return filled
