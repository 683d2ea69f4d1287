"""A forest's size, and the peak memory before and after a job on it, in bytes: `memory.py STUDY_FILE COPIES JOB`"""

import resource
import sys
from copy import deepcopy

import joblib
import numpy as np

from reportgen import Explainer, explain


def peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


model, X, y, X_train, y_train = joblib.load(sys.argv[1])
# Loading a whole forest would hold it twice for a moment, and that peak would hide ours.
model.estimators_ = [
    deepcopy(tree) for _ in range(int(sys.argv[2]) - 1) for tree in model.estimators_
] + model.estimators_
model.n_estimators = len(model.estimators_)
size = sum(tree.tree_.__getstate__()[part].nbytes for tree in model.estimators_ for part in ("nodes", "values"))

before = peak()
if sys.argv[3] == "report":
    agrees = (
        explain(model, X, y, X_train=X_train, y_train=y_train, strict=True).to_dict()["provenance"]["route"] == "trees"
    )
else:
    explainer = Explainer(model, X)
    expected = getattr(model, "predict_proba", model.predict)(X[:1000])
    agrees = explainer.route == "trees" and np.allclose(explainer.predict_all(X[:1000]), expected, rtol=0, atol=1e-9)
print(size, before, peak(), int(agrees))
