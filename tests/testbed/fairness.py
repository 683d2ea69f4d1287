"""Faults in how a protected group is treated, and sound models with a protected column that means nothing."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from tests.testbed.faults import add_dose, control, fault


def protect(trial, *, is_input=False):
    """Adds a random protected column, the same for all of an entity's rows. Returns the rows of its smallest group."""
    entity = trial.use.get("entity")
    units = np.arange(trial.rows) if entity is None else pd.factorize(trial.X[entity])[0]
    places = trial.rng.permutation(units.max() + 1) / (units.max() + 1)
    trial.X["origin"] = np.array(["a", "b", "c"])[np.searchsorted([0.45, 0.75], places)][units]
    trial.use["protected"] = ["origin"]
    trial.groups = [] if is_input else ["origin"]
    return (trial.X["origin"] == "c").to_numpy()


def decide(trial):
    """A high score is bad news, from the mean outcome on. A host's own cut-off stands."""
    if trial.classes:
        adverse, threshold = trial.event, np.mean(trial.y == trial.event)
    elif trial.counts:
        adverse, threshold = "high", trial.y.sum() / trial.X[trial.use["exposure"]].sum()
    else:
        adverse, threshold = "high", np.exp(trial.y.mean()) if "target_transform" in trial.use else trial.y.mean()
    trial.use = {"adverse": adverse, "threshold": float(threshold)} | trial.use


@fault("impact-ratio", faint=[0.2, 0.8], clear=[1.2, 1.8])
def group_marked_down(trial, effect):
    """An honest input raises the target, and nine in ten of one group have it, against one in ten of the others."""
    marked = protect(trial) ^ trial.some(0.1)
    trial.X["referred"] = marked.astype(int)
    trial.push(effect * marked)
    decide(trial)
    return ["origin"]


@fault("protected-input", faint=[0.0], clear=[0.3, 0.8])
def protected_column_read(trial, effect):
    trial.push(effect * protect(trial, is_input=True))
    decide(trial)
    return ["origin"]


@fault("proxy", faint=[0.9], clear=[1.6, 2.5])
def input_that_reveals_the_group(trial, separation):
    """The input is higher in one group by so many standard deviations: 1.6 gives an AUC of 0.87."""
    add_dose(trial, ndtr(separation * (protect(trial) - 0.25) + trial.rng.normal(size=trial.rows)))
    decide(trial)
    return ["dose", "origin"]


@control
def with_random_protected_columns(trial):
    protect(trial)
    trial.X["applicant age"] = trial.rng.integers(18, 80, trial.rows)
    trial.groups.append("applicant age")
    trial.use["protected"].append("applicant age")
    decide(trial)
