"""A report in a company's own style, with no plugin: everything is in the folder `branded`.

The data is the diabetes study of Efron, Hastie, Johnstone and Tibshirani, as shipped with scikit-learn.
"""

import sys
from pathlib import Path

from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import reportgen

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0)
model = RandomForestRegressor(min_samples_leaf=5, max_features=0.4, random_state=0).fit(X_train, y_train)

style = Path(__file__).parent / "branded" / "reportgen.toml"
report = reportgen.explain(model, X_test, y_test, X_train=X_train, y_train=y_train, config=style)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "reports")
folder.mkdir(parents=True, exist_ok=True)
for suffix in (".html", ".pdf"):
    print(report.save(folder / f"branded_report{suffix}"))
