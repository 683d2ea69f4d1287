import numpy as np
import pandas as pd

from reportgen import Context, rules


def test_a_rule_names_only_a_level_that_it_takes_in():
    X = pd.DataFrame({"late": np.repeat([1, 2, 3, 4], 20)})
    config = {"columns": {"late": {"levels": {1: "never", 2: "once"}}}}
    ctx = Context(lambda rows: rows["late"] * 1.0, X, config=config)
    found = {rule.text: set(X.late[rule.holds]) for rule in rules.conditions(ctx, ["late"])}
    assert found["late ≥ 2 (once)"] == {2, 3, 4}
    assert found["late > 2"] == {3, 4}
    for value, word in config["columns"]["late"]["levels"].items():
        assert all(value in taken for text, taken in found.items() if word in text)
