"""Takes pairs from chat records: the user's turn is the source, and the assistant's the target."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from gradatim.scoring.corpus.readers.affixes import shared_ends
from gradatim.scoring.corpus.readers.json_values import CHAT_FIELDS, as_sentence
from gradatim.scoring.corpus.readers.pairs import MALFORMED, Row
from gradatim.scoring.errors import InputError

_SPEAKERS = {"user": 0, "human": 0, "assistant": 1, "gpt": 1, "model": 1}
_ASKS_FOR_TRANSLATION = re.compile(r"(?i)transl|tradu|übersetz|перев[ео]д|翻[译譯訳]|번역")
# Several words, and then a colon or a line break.
_PROMPT = re.compile(r"(?s)\S+\s.*[:：\n]\s*|.{3,}[：\n]\s*")


def is_chat(record: object) -> bool:
    return bool(_turns(record))


def chat_rows(name: str, sample: list[Any], records: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    before, after = _shared_prompt(name, [pair[0] for pair in map(_exchange, sample) if pair])
    for line, record in records:
        pair = _exchange(record)
        if pair and pair[0].startswith(before) and pair[0].endswith(after):
            yield line, pair[0].removeprefix(before).removesuffix(after), pair[1], None
        else:
            yield line, as_sentence(str(record)) or "", "", MALFORMED


def _turns(record: object) -> list[Any]:
    fields = map(record.get, CHAT_FIELDS) if isinstance(record, dict) else ()
    return next((turns for turns in fields if isinstance(turns, list)), [])


def _exchange(record: object) -> tuple[str, str] | None:
    """The texts of a record's one question and one answer. System turns are left out."""
    sides: tuple[list[str | None], ...] = ([], [])
    for turn in _turns(record):
        speaker = str(turn.get("role", turn.get("from"))) if isinstance(turn, dict) else ""
        if speaker in _SPEAKERS:
            sides[_SPEAKERS[speaker]].append(as_sentence(turn.get("content", turn.get("value"))))
    match sides:
        case [str(question)], [str(answer)]:
            return question, answer
    return None


def _shared_prompt(name: str, questions: list[str]) -> tuple[str, str]:
    """The instruction that starts every user turn, and any lines that end every one."""
    if not questions:
        raise InputError(
            f"{name} holds chat records, but none with just one user turn and one assistant turn."
        )
    start, end = "", ""
    if len(set(questions)) > 1:
        start, end = shared_ends(questions)
    before = found[0] if (found := _PROMPT.match(start)) else ""
    after = "".join(end.partition("\n")[1:])
    asking = [
        text
        for text in questions
        if _ASKS_FOR_TRANSLATION.search(text, len(before), len(text) - len(after))
    ]
    if 2 * len(asking) > len(questions):
        raise InputError(
            f"{name}: the user turns hold instructions as well as the text to translate, as in "
            f"'{asking[0][:80]}'. Take the instructions out, or start every turn with the same one."
        )
    return before, after
