import numpy as np
import pandas as pd
import pytest
from reportgen_house import Profit

import reportgen
from reportgen.testing import check_plugin

# At a cut-off of 0.5, 60 good loans and 10 bad ones are approved. At 0.3, 50 good ones and no bad one are.
ROWS = pd.DataFrame({"risk": np.repeat([0.1, 0.4, 0.4, 0.9, 0.9], [50, 10, 10, 10, 20]), "age": np.arange(100) % 7})
STATUS = pd.Series(np.repeat(["good", "good", "bad", "good", "bad"], [50, 10, 10, 10, 20]), name="status")
PROFIT = Profit(gain=100, loss=400)


def test_it_keeps_the_plugin_contract():
    check_plugin(PROFIT, formats=["json"])


def test_profit_is_the_headline_and_is_held_to_a_threshold():
    config = {"plugins": {"performance": {"metric": "profit"}}, "thresholds": {"profit": 25}}
    use = {"predictions": "risk", "adverse": "bad", "threshold": 0.5}
    report = reportgen.explain(None, ROWS, STATUS, **use, plugins=[PROFIT, "performance"], config=config, strict=True)
    missed = next(finding for finding in report.findings if finding["code"] == "threshold-missed")
    assert missed["value"] == pytest.approx((60 * 100 - 10 * 400) / 100)


def test_a_comparison_uses_each_cut_off():
    report = reportgen.compare(
        {"loose": "risk", "strict": "risk"},
        ROWS,
        STATUS,
        adverse="bad",
        threshold={"loose": 0.5, "strict": 0.3},
        plugins=[PROFIT, "difference"],
        config={"plugins": {"difference": {"metric": "profit"}}},
        strict=True,
    )
    first = report.table("difference", "metrics").iloc[0]
    assert (first["metric"], first["incumbent"], first["value"]) == ("profit", pytest.approx(20), pytest.approx(50))


def test_without_an_adverse_class_it_is_refused():
    with pytest.raises(reportgen.InputError, match="Set adverse"):
        reportgen.explain(None, ROWS, STATUS, predictions="risk", output="bad", plugins=[PROFIT])
