"""`gradatim stream`: sorted lines on standard output, in the order of a curriculum."""

import sys
from typing import Any

from gradatim.scoring.exports.paced import stream_paced


def stream(**options: Any) -> None:
    stream_paced(stream=sys.stdout.buffer, **options)
    sys.stdout.flush()
