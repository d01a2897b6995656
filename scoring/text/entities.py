"""Turns HTML entities such as `&apos;` into their characters."""

import html.entities
import re

import polars as pl

# The first form is an entity that Moses escaped again and then tokenised.
_ENTITY = re.compile(
    r"&amp; (amp|lt|gt|quot|apos) ;|&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]+\d*);"
)


def unescaped(texts: pl.Series) -> pl.Series:
    return pl.Series([_ENTITY.sub(_character, text) for text in texts.to_list()], dtype=pl.String)


def _character(entity: re.Match[str]) -> str:
    name = entity[1] or entity[2]
    # `html.unescape` would also read the start of an unknown name, as in &copyright;.
    return (
        html.unescape(entity[0])
        if name[0] == "#"
        else html.entities.html5.get(f"{name};", entity[0])
    )
