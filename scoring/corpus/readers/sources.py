"""Finds the files that an entry names, through patterns, folders and archives."""

from collections.abc import Mapping
from pathlib import Path

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.fetch.file_sets import NOT_DATA, files_of, is_file_set, set_root
from gradatim.scoring.corpus.languages import find_languages
from gradatim.scoring.corpus.readers.affixes import shared_ends
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError

# One table, or a source file and then its target files.
Shard = list[Source]


def find_shards(
    entry: Entry, languages: tuple[str, str], paths: Mapping[str, Path], part: str
) -> list[Shard]:
    sides = [
        _expanded(Source(paths[name], name, member), part)
        for name, member in entry.files(languages)
    ]
    if entry.file:
        if aligned := _named_for(languages, sides[0]):
            return [aligned]
        return [_data_in(file, languages) for file in sides[0]]
    for side in sides[1:]:
        if _varying_parts(side) != _varying_parts(sides[0]):
            raise InputError(
                f"the two languages' files do not pair up by name: {list(map(str, sides[0][:6]))} "
                f"against {list(map(str, side[:6]))}. Give an entry for each pair of files."
            )
    return [_unpacked(list(files), languages) for files in zip(*sides, strict=True)]


def _expanded(source: Source, part: str) -> list[Source]:
    if not is_file_set(source.path):
        return [source]
    root = set_root(source.path)
    # Each file's name starts as the settings spell it, wherever they are read from.
    depth = len(source.path.relative_to(root).parts)
    spelt = Path(*Path(source.name).parts[: -depth or None])
    return [
        Source(file, str(spelt / file.relative_to(root)), source.member)
        for file in files_of(source.path, part)
    ]


def _varying_parts(files: list[Source]) -> list[str]:
    """The names without the start and the end that they all share."""
    names = [file.name for file in files]
    start, end = shared_ends(names)
    return [name.removeprefix(start).removesuffix(end) for name in names]


def _named_for(languages: tuple[str, str], files: list[Source]) -> Shard | None:
    """The two files whose names end in the languages' codes, if there are just two such."""
    places = find_languages(tuple(file.extension for file in files), languages)
    return [files[place] for place in places] if places else None


def _unpacked(files: Shard, languages: tuple[str, str]) -> Shard:
    found = [member for file in files for member in _data_in(file, languages)]
    if len(files) == len(found):
        return found
    if files[0] == files[1]:  # both languages name one archive
        return found[:2]
    raise InputError(
        f"{files[0]} and {files[1]} must hold one file each. Name members with `archive`."
    )


def _data_in(source: Source, languages: tuple[str, str]) -> Shard:
    """Returns the file itself or, of an archive, its one data file or the two named for the languages."""
    if not source.is_archive():
        return [source]
    members = [member for member in source.members() if not NOT_DATA.search(member.member or "")]
    if aligned := _named_for(languages, members):
        return aligned
    if len(members) != 1:
        raise InputError(
            f"{source}: cannot tell which of {[member.member for member in members[:12]]} to read. "
            f"Write {{archive: {source}, file: MEMBER}}, or a member under each language."
        )
    return members
