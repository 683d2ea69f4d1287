"""A training script that logs a report with its run, and keeps the model only if the report allows it.

The data is the Wisconsin breast cancer set of Wolberg, Street and Mangasarian, as shipped with scikit-learn.
"""

import json
import logging
import sys
from pathlib import Path

import skops.io
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import reportgen

logging.basicConfig(format="%(levelname)s %(name)s: %(message)s")
log = logging.getLogger("training")
log.setLevel(logging.INFO)
logging.getLogger("reportgen").setLevel(logging.INFO)  # its progress now goes to this script's log

data = load_breast_cancer(as_frame=True)
X, y = data.data, data.target.map(dict(enumerate(map(str, data.target_names)))).rename("diagnosis")
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, stratify=y, random_state=0)
parameters = {"n_estimators": 100, "min_samples_leaf": 2, "random_state": 0}
model = RandomForestClassifier(**parameters).fit(X_train, y_train)

config = {"report": {"title": "Diagnosis model: training run"}, "thresholds": {"auc": 0.95}}
report = reportgen.explain(model, X_test, y_test, X_train=X_train, y_train=y_train, config=config)

# An experiment tracker takes this folder as the run's artefacts, and `summary` as its parameters and tags.
run = Path(sys.argv[1] if len(sys.argv) > 1 else "reports") / "training_log"
run.mkdir(parents=True, exist_ok=True)
for name in ("report.html", "report.json"):
    log.info("Wrote %s", report.save(run / name))
for finding in report.findings:
    log.log(logging.INFO if finding["level"] == "note" else logging.WARNING, finding["message"])

# A failed section raises no findings, so it must stop the release too.
obstacles = [finding["code"] for finding in report.findings if finding["level"] == "critical"]
obstacles += [f"{s['name']} failed" for s in report.to_dict()["sections"] if s["status"] == "failed"]
summary = {"parameters": parameters, "findings": [f["code"] for f in report.findings], "released": not obstacles}
(run / "summary.json").write_text(json.dumps(summary, indent=2))
if obstacles:
    (run / "model.skops").unlink(missing_ok=True)
    sys.exit(f"The model is not released: {', '.join(obstacles)}.")
skops.io.dump(model, run / "model.skops")
