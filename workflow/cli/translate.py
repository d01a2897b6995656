"""`gradatim translate`: a line out for each line in."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import count
from pathlib import Path

import polars as pl
import torch

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.readers.text import INVALID, LINE_LIMIT, TextFile, over_limit
from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.devices import Device
from gradatim.scoring.storage.blocks import in_slices
from gradatim.workflow.api.translator import Translator
from gradatim.workflow.jobs.machine import available_cpus

BLOCK_SENTENCES = 10_000


def translate(
    run: Path, text: Path | None, beam: int, device: Device, attention: Path | None
) -> None:
    if text and not text.exists():
        raise InputError(f"there is no file {text}.")
    if attention and attention.exists() and attention.stat().st_size:
        raise InputError(f"{attention} exists. Remove it, or give --attention another name.")
    torch.set_num_threads(min(torch.get_num_threads(), available_cpus()))
    translator = Translator.load(run, device)
    numbers = count(1)
    with attention.open("w", encoding="utf-8") if attention else nullcontext() as weights:
        for lines in _blocks(text):
            for row in lines.str.contains(INVALID, literal=True).arg_true().head(1):
                raise InputError(
                    f"line {next(numbers) + row:,} is not valid UTF-8. Save the text as UTF-8."
                )
            found = translator.search(lines.to_list(), beam)
            sys.stdout.buffer.write(
                "".join(f"{translator.text(each)}\n" for each in found).encode()
            )
            sys.stdout.buffer.flush()
            for parts, number in zip(found, numbers, strict=False):
                for part in parts if weights else ():
                    record = {"line": number, **translator.attention(*part)}
                    print(json.dumps(record, ensure_ascii=False), file=weights)


def _blocks(text: Path | None) -> Iterator[pl.Series]:
    """Yields blocks of lines. A file is read as corpora are; a pipe is UTF-8, taken as it comes."""
    path = text or Path("/dev/stdin")
    if path.is_file() and (text or sys.stdin.buffer.tell() == 0):
        for block in TextFile.of(Source(path, str(path)), None, ()).lines():
            yield from in_slices(block["text"], BLOCK_SENTENCES)
        return
    rest, line = b"", 1
    with text.open("rb") if text else nullcontext(sys.stdin.buffer) as stream:
        while chunk := os.read(stream.fileno(), LINE_LIMIT) or (b"\n" if rest else b""):
            *whole, rest = (rest + chunk).split(b"\n")
            if len((whole or [rest])[0]) > LINE_LIMIT:
                raise over_limit("the input", line)
            line += len(whole)
            if whole:
                yield pl.Series([each.decode(errors="mark-invalid") for each in whole])
