"""A whole report: `report.py WORKLOAD_FILE OUTPUT...`"""

import sys

import joblib

import reportgen

model, X, y, X_train, y_train = joblib.load(sys.argv[1])
report = reportgen.explain(model, X, y, X_train=X_train, y_train=y_train, strict=True)
for output in sys.argv[2:]:
    report.save(output)
