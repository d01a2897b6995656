from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler
from gradatim.scoring.errors import InputError


@pytest.fixture
def own(tmp_path):
    def pacing(window, name="band"):
        (tmp_path / "own.py").write_text(
            f"import random\ndef band(update, steps):\n    return {window}\n"
        )
        return Pacing.named(f"{tmp_path}/own.py:{name}", 0.01, steps=4)

    return pacing


def test_the_sampler_serves_the_window_and_a_filter_scales_it(own):
    pacing = own("update / steps, (update + 1) / steps")
    for share, width in [(1, 10), (0.5, 5)]:
        for step, draw in enumerate(islice(Sampler(40, pacing.within(share), 30, seed=1), 4)):
            assert set(draw.rows) == set(range(step * width, (step + 1) * width))
            assert draw.competence == (step + 1) / 4 * share


# Any earlier training has switched subnormal numbers off in this process.
@given(
    st.integers(1, 60),
    st.lists(st.floats(0, 1, allow_subnormal=False), min_size=2, max_size=2, unique=True),
)
def test_any_window_serves_its_pairs_or_else_a_neighbour(pairs, ends):
    low, high = sorted(ends)
    served = set(next(Sampler(pairs, lambda _: (low, high), pairs, seed=1)).rows)
    if inside := {row for row in range(pairs) if low < (row + 1) / pairs <= high}:
        assert served == inside
    else:
        assert abs((served.pop() + 1) / pairs - high) <= 1 / pairs and not served


@pytest.mark.parametrize(
    "window, name, message",
    [
        ("0.5", "band", r"band\(3, 4\) must return \(low, high\), and not 0.5"),
        ("10, 20", "band", "0 <= low < high <= 1"),
        ("0.5, 0.5", "band", "0 <= low < high <= 1"),
        ("0, float('nan')", "band", "0 <= low < high <= 1"),
        ("0, random.uniform(0.1, 1)", "band", "must always give the same"),
        ("1 / 0", "band", "raised ZeroDivisionError"),
        ("(", "band", "raised SyntaxError"),
        ("0, 1", "bend", "defines no function `bend`"),
        ("0, 1", "", "as in pacings.py:band"),
    ],
)
def test_a_faulty_function_is_named(own, window, name, message):
    with pytest.raises(InputError, match=message):
        own(window, name).windows()(3)
