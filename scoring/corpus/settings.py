"""What a corpus is made of, and how it is cleaned, split and cut into subwords."""

import codecs
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from gradatim.scoring.corpus.languages import find_languages, find_roles, is_code, standard_code
from gradatim.scoring.errors import unknown
from gradatim.scoring.settings import LISTED, OR_OFF, Section, is_word
from gradatim.scoring.storage.files import SIDES

PARTS = ("train", "dev", "test")
SYNTHETIC_ORIGIN = "back-translated: "  # then the name of the monolingual file
Code = Annotated[str, BeforeValidator(standard_code)]
Label = Annotated[str, BeforeValidator(lambda label: "no" if label is False else label or "")]
# `source` and `target` may stand in for language codes, as they must when both sides are in one language.
Side = Annotated[str, BeforeValidator(lambda key: key if key in SIDES else standard_code(key))]
Format = Literal[
    "csv", "tsv", "xlsx", "json", "jsonl", "parquet", "arrow", "tmx", "xliff", "xml", "po"
]


class Download(Section):
    """A remote file. It is accepted if its own hash matches, or else all its members' hashes."""

    urls: tuple[str, ...] = Field(min_length=1)
    checksum: str | None = Field(default=None, pattern=r"^(sha256|md5|git-blob):[0-9a-f]+$")
    members: dict[str, str] = {}


class Entry(Section):
    """One table or translation memory (`file`), or aligned files (a key per language)."""

    file: str | None = None
    sides: dict[Side, str | Annotated[tuple[str, ...], Field(min_length=1)]] = {}
    archive: str | dict[Side, str] | None = None
    format: Format | None = None
    columns: tuple[Label, ...] | dict[Side, str] | None = None
    header: bool | None = None
    separator: str | None = Field(default=None, min_length=1)
    sheet: str | None = None
    encoding: str | None = None
    unescape: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _gather_sides(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"file": given}
        if not isinstance(given, dict):
            return given
        sides = {key: value for key, value in given.items() if key not in cls.model_fields}
        for key, names in sides.items():
            is_side = key is False or key in SIDES or is_code(str(key).replace("_", "-"))
            if given.get("file") or not is_side:
                raise ValueError(unknown("key", str(key), set(cls.model_fields) - {"sides"}))
            listed = names if isinstance(names, list | tuple) else [names]
            if not listed or not all(isinstance(name, str) for name in listed):
                raise ValueError(f"`{key}` must be a file's name, or a list of references' files")
        return {"sides": sides, **{key: given[key] for key in given.keys() - sides.keys()}}

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError as error:
            raise ValueError(f"{error}; try utf-8, utf-16 or cp1252") from None

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if len(self.sides) != (0 if self.file else 2):
            raise ValueError(
                "name either one `file`, or two files under their language codes or under `source` "
                "and `target`"
            )
        if isinstance(self.archive, dict) and self.archive.keys() != self.sides.keys():
            raise ValueError(
                "`archive` must be one file, or one under each of the entry's languages"
            )
        for key in ("format", "columns", "header", "separator", "sheet"):
            if self.sides and getattr(self, key) is not None:
                raise ValueError(f"`{key}` belongs with `file`, not with two aligned files")
        return self

    def files(self, languages: tuple[str, str]) -> list[tuple[str, str | None]]:
        """The one file, or the source's and each target's: a location, and a member if one is named."""
        if self.file:
            return [self._located(self.file, "")]
        codes = tuple(self.sides)
        places = find_languages(codes, languages) or find_roles(codes)
        if places is None:
            raise ValueError(
                f"the files are for {' and '.join(codes)}, but `languages` is {list(languages)}"
            )
        sources, targets = (self._files_under(codes[place]) for place in places)
        if len(sources) > 1:
            raise ValueError(
                f"only the target may have several files, as references, and {codes[places[0]]} is the "
                "source. Give an entry for each pair of files, or a pattern"
            )
        return sources + targets

    def locations(self) -> list[str]:
        """The paths, patterns, URLs or download names that the entry needs."""
        if self.file:
            return [self._located(self.file, "")[0]]
        return [location for code in self.sides for location, _ in self._files_under(code)]

    def _files_under(self, code: str) -> list[tuple[str, str | None]]:
        names = self.sides[code]
        return [
            self._located(name, code) for name in ([names] if isinstance(names, str) else names)
        ]

    def _located(self, name: str, code: str) -> tuple[str, str | None]:
        archive = self.archive[code] if isinstance(self.archive, dict) else self.archive
        return (archive, name.removeprefix("./")) if archive else (name, None)


class Cleaning(Section):
    """The cleaning steps, in order. `false` switches one off."""

    normalise: bool = True
    empty: bool = True
    max_words: Annotated[Annotated[int, Field(ge=1)] | None, OR_OFF] = 250
    max_characters: Annotated[Annotated[int, Field(ge=1)] | None, OR_OFF] = 2500
    max_word_length: Annotated[Annotated[int, Field(ge=1, le=1000)] | None, OR_OFF] = None
    max_ratio: Annotated[Annotated[float, Field(gt=1)] | Literal["auto"] | None, OR_OFF] = "auto"
    copies: bool = True
    duplicates: bool = True
    overlap: bool = True
    language: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_switch(cls, given: Any) -> Any:
        if is_word(given, "false"):
            return dict.fromkeys(cls.model_fields, False)
        return {} if is_word(given, "true") else given


class SplitSettings(Section):
    """The parts that are split off train when not given: pairs, or a share. None suits the corpus."""

    dev: float | None = Field(default=None, ge=0)
    test: float | None = Field(default=None, ge=0)
    seed: int = 1
    method: Literal["linked", "random"] = "linked"

    @field_validator("dev", "test")
    @classmethod
    def _check_size(cls, size: float | None) -> float | None:
        if size and size > 1 and not size.is_integer():
            raise ValueError(f"{size} is neither a number of pairs nor a share below 1")
        return size


NoiseKind = Literal["misaligned", "truncated", "wrong-language"]


class Noise(Section):
    """Spoils a share of the training pairs, in equal parts of each kind."""

    share: float = Field(gt=0, le=1)
    kinds: Annotated[tuple[NoiseKind, ...], LISTED] = Field(get_args(NoiseKind), min_length=1)
    seed: int = 1


Entries = Annotated[
    tuple[Entry, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, dict | str) else given),
]


class CorpusData(Section):
    """All that decides a corpus's train, dev and test tables."""

    languages: tuple[Code, Code]
    train: Entries = Field(min_length=1)
    dev: Entries = ()
    test: Entries = ()
    clean: Cleaning = Cleaning()
    split: SplitSettings = SplitSettings()
    noise: Noise | None = None
    expected: dict[Literal["train", "dev", "test"], int] = {}

    @model_validator(mode="after")
    def _check_languages(self) -> Self:
        if find_roles(self.languages):
            raise ValueError(
                f"`languages` needs real language codes, such as [fr, en], and not {list(self.languages)}. "
                "The files may stay under `src` and `tgt`"
            )
        for part, entry in self.entries():
            if len(entry.files(self.languages)) > 2 and part == "train":
                raise ValueError(
                    "several references belong in dev or test. In train, give an entry for each"
                )
        return self

    def entries(self) -> list[tuple[str, Entry]]:
        return [(part, entry) for part in PARTS for entry in getattr(self, part)]


class SubwordSettings(Section):
    size: int = Field(default=4096, ge=300, le=256_000)
    joint: bool = True
    sample: int = Field(default=1_000_000, ge=1)
    model: str | dict[Literal["source", "target"], str] | None = None

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if isinstance(self.model, dict) and len(self.model) != 2:
            raise ValueError("`model` must be one file, or {source: FILE, target: FILE}")
        if self.model and (learning := self.model_fields_set - {"model"}):
            raise ValueError(f"`{min(learning)}` is for learning subwords, and `model` gives them")
        return self
