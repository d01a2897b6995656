"""A column's mean, quantiles and histogram."""

import numpy as np
import polars as pl

from gradatim.workflow.report.page import Json
from gradatim.workflow.report.score_summary import QUANTILES

BINS = 40
# A histogram's last bar takes in this share of the pairs, so that one outlier cannot flatten it.
TAIL = 0.001


def distribution(column: pl.Series) -> Json:
    values = column.cast(pl.Float64).to_numpy()
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    width = (high - low) / BINS or 1.0
    # Bars that each hold the same number of whole values.
    width = np.ceil(width) if (values == values.round()).all() else width
    counts = np.bincount(((values.clip(low, high) - low) // width).astype(np.intp))
    return {
        "mean": float(values.mean()),
        "quantiles": {name: float(np.quantile(values, at)) for name, at in QUANTILES.items()},
        "bins": [
            {"start": low + at * width, "end": low + (at + 1) * width, "share": count / len(values)}
            for at, count in enumerate(counts.tolist())
        ],
    }
