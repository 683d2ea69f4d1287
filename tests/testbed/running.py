"""Runs the trials of one seed, and adds up the results."""

import zlib
from itertools import product, zip_longest

import numpy as np
import pandas as pd

from tests.testbed.datasets import HOSTS, IN_USE, PLAIN
from tests.testbed.faults import CONTROLS, FAULTS
from tests.testbed.trial import Trial

LEAST_FOUND, MOST_ALARMED = 0.95, 0.05
# A code that is found 95% of the time reaches this in 98% of runs of twelve trials. A higher floor fails by chance.
LEAST_FOUND_OF_EACH = 0.8
SOUND = "sound"
PAIRS = 6


def run_trials(seed, codes=None, *, with_faint=True, pairs=PAIRS):
    """Yields a record for each trial. A trial's randomness depends on the seed and its own description alone.

    Each clear strength is tried on up to so many pairs of data set and model.
    """
    for fault in FAULTS:
        if codes and fault.code not in codes:
            continue
        for strength in (*fault.faint, *fault.clear) if with_faint else fault.clear:
            clear = strength in fault.clear
            for dataset, kind in _settings(_rng(seed, fault.plant.__name__, strength), fault, pairs if clear else 2):
                trial = Trial(dataset, kind, _rng(seed, fault.plant.__name__, strength, dataset, kind))
                columns = set(fault.plant(trial, strength) or ())
                alarms = _alarms(trial, fault.code)
                found = any(alarm.code == fault.code and columns <= set(alarm.features) for alarm in alarms)
                case = f"{fault.plant.__name__}({strength})"
                yield _record(seed, fault.code, case, dataset, kind, alarms, clear=clear, found=found)
    if not codes or SOUND in codes:
        every_pair = [(name, kind) for name, host in HOSTS.items() for kind in host.kinds]
        for control, (dataset, kind) in product(CONTROLS, every_pair):
            trial = Trial(dataset, kind, _rng(seed, control.__name__, dataset, kind))
            control(trial)
            yield _record(seed, SOUND, control.__name__, dataset, kind, _alarms(trial), clear=False, found=False)


def _settings(rng, fault, count):
    """Different pairs of a data set and a model: half of them plain and half in use, where the fault suits both."""
    pools = []
    for hosts in (PLAIN, IN_USE):
        pairs = [
            (name, kind)
            for name, host in hosts.items()
            if fault.suits(host)
            for kind in host.kinds
            if kind in fault.kinds
        ]
        pools.append([pairs[position] for position in rng.permutation(len(pairs))])
    return [pair for turn in zip_longest(*pools) for pair in turn if pair][:count]


def _rng(seed, *description):
    return np.random.default_rng([seed, zlib.crc32(repr(description).encode())])


def _alarms(trial, code=None):
    return [finding for finding in trial.findings(code) if finding.level != "note"]


def _record(seed, code, case, dataset, kind, alarms, **result):
    return {"seed": seed, "code": code, "case": case, "dataset": dataset, "model": kind, "alarms": alarms, **result}


def rates(records):
    """The share of clear faults found, and the share of sound models with any warning."""
    table = pd.DataFrame(records)
    return table["found"][table["clear"]].mean(), table["alarms"][table["code"] == SOUND].map(bool).mean()


def missed_targets(records):
    """A line for each target that these trials miss: overall, and the floor of each code that was planted."""
    found, alarmed = rates(records)
    missed = []
    if found < LEAST_FOUND:
        missed.append(f"Only {found:.1%} of clear faults were found.")
    if alarmed > MOST_ALARMED:
        missed.append(f"{alarmed:.1%} of sound models were warned.")
    table = pd.DataFrame(records)
    for code, trials in table[table["clear"]].groupby("code")["found"]:
        if trials.mean() < LEAST_FOUND_OF_EACH:
            missed.append(f"{code} was found in only {trials.sum()} of {len(trials)} clear faults.")
    return missed


def by_code(records):
    """A Markdown table."""
    table = pd.DataFrame(records)
    sound = table[table["code"] == SOUND]
    lines = ["| Code | Clear faults found | Faint faults found | Sound models warned |", "|---|--:|--:|--:|"]

    def line(label, planted, warned):
        counts = [planted["found"][planted["clear"]], planted["found"][~planted["clear"]], warned]
        return f"| {label} | " + " | ".join(f"{one.sum()} of {len(one)}" if len(one) else "" for one in counts) + " |"

    for code in dict.fromkeys(fault.code for fault in FAULTS):
        warned = sound["alarms"].map(lambda alarms, code=code: any(alarm.code == code for alarm in alarms))
        lines.append(line(f"`{code}`", table[table["code"] == code], warned))
    return "\n".join([*lines, line("**All**", table[table["code"] != SOUND], sound["alarms"].map(bool))])
