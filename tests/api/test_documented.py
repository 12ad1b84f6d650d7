import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_every_example_of_the_python_page_runs():
    pytest.importorskip("sklearn")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(code, names)
    # As R gives them.
    assert names["fit"].coefficients["wt"] == pytest.approx(-3.205613)
    assert names["manual"].predict(wt=3, type="response")[0] == pytest.approx(0.4921156)
    assert names["search"].best_params_ == {"formula": "~ poly(wt, 2) + hp"}
