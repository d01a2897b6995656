"""Progress bars that also suit a log."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(**options: Any) -> tqdm[Any]:
    return tqdm(mininterval=0.5 if sys.stderr.isatty() else 5, miniters=0, smoothing=0, **options)
