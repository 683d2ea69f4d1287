"""What is planted. Each fault names its faint and its clear strengths here, before any report is made.

A fault's function changes a trial and returns the columns that the finding must name.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr
from scipy.stats import rankdata

from tests.testbed import models
from tests.testbed.datasets import PLAIN


@dataclass(frozen=True)
class Fault:
    code: str
    plant: Callable
    faint: tuple
    clear: tuple
    suits: Callable  # whether it can be planted in a host
    kinds: tuple  # the models that can have it


FAULTS = []
CONTROLS = []  # each changes a trial in a way that leaves its model sound


def fault(code, *, faint=(), clear, suits=lambda host: True, kinds=models.KINDS):
    def register(plant):
        FAULTS.append(Fault(code, plant, tuple(faint), tuple(clear), suits, kinds))
        return plant

    return register


def control(change):
    CONTROLS.append(change)
    return change


def is_rare(host):
    return host.rare


def has_common_classes(host):
    return host.task == "classes" and not host.rare


def has_few_events(host):
    return host.rare or host.task == "counts"


def has_no_few_events(host):
    return not has_few_events(host)


def is_large(host):
    return host not in (PLAIN["houses"], PLAIN["concrete"])


def has_no_entity(host):
    return "entity" not in host.use


def predicts_a_mean(host):
    return host.task != "classes" and "target_transform" not in host.use


def predicts_a_plain_mean(host):
    return predicts_a_mean(host) and host.task != "counts"


def add_dose(trial, dose=None, effect=1.0):
    """An honest column from 0 to 1 that raises the target."""
    trial.X["dose"] = trial.rng.random(trial.rows) if dose is None else dose
    trial.push(effect * trial.X["dose"].to_numpy())


def add_plan(trial):
    """An honest category that moves the target."""
    codes = trial.rng.integers(0, 4, trial.rows)
    trial.X["plan"] = np.array(["basic", "plus", "pro", "max"])[codes]
    trial.push(codes / 3)


def add_branches(trial):
    """40 entities, and 40 others that have half of the held-out rows."""
    trial.X["branch"] = entity = trial.rng.integers(0, 40, trial.rows) + 40 * (trial.held & trial.some(0.5))
    trial.use["entity"] = "branch"
    return entity


def add_worse_rival(trial):
    trial.rival = lambda predictions: 0.8 * predictions + 0.2 * trial.rng.permutation(predictions)


def add_group(trial):
    trial.groups = ["group"]
    trial.X["group"] = trial.rng.choice(["a", "b", "c"], trial.rows, p=[0.5, 0.3, 0.2])


@fault("no-better-than-baseline", faint=[0.8], clear=[1.0])
def shuffled_targets(trial, share):
    rows = np.flatnonzero(trial.some(share))
    trial.y[rows] = trial.rng.permutation(trial.y[rows])


@fault("no-better-than-baseline", clear=[1.0])
def shuffled_training_targets(trial, share):
    rows = np.flatnonzero(trial.some(share) & ~trial.held)
    trial.y[rows] = trial.rng.permutation(trial.y[rows])


@fault("threshold-missed", faint=[0.99], clear=[0.9, 0.7])
def strict_threshold(trial, ratio):
    trial.threshold_ratio = ratio


@fault("miscalibrated", faint=[0.05], clear=[0.15, 0.3], suits=has_common_classes)
def events_added_in_training(trial, share):
    trial.y[trial.some(share) & ~trial.held] = trial.event


@fault("miscalibrated", faint=[1.3], clear=[2.5], suits=is_rare)
def rare_events_lost_in_training(trial, ratio):
    """The actual rate of 2% is `ratio` times the stated one."""
    trial.y[trial.some(1 - 1 / ratio) & ~trial.held] = "repaid"


@fault("biased", faint=[0.04], clear=[0.2, 0.35], suits=predicts_a_mean)
def training_targets_too_low(trial, share):
    lowered = trial.rng.binomial(trial.y.astype(int), 1 - share) if trial.counts else trial.y * (1 - share)
    trial.y = np.where(trial.held, trial.y, lowered)


@fault("negative-r2", faint=[8], clear=[20, 30], suits=predicts_a_plain_mean, kinds=("linear",))
def mistyped_inputs(trial, typed):
    """Two held-out rows have this dose. A line follows it so far that they alone err by over twice the variance."""
    add_dose(trial, effect=2)
    trial.X.loc[np.flatnonzero(trial.held)[:2], "dose"] = typed


@fault("worse-than-benchmark", faint=[0.2], clear=[1.2, 1.8])
def rival_knows_a_driver(trial, effect):
    """The benchmark is the same kind of model, with one more column."""
    driver = trial.some(0.3)
    trial.push(effect * driver)
    informed = trial.inputs().assign(driver=driver.astype(float))
    trial.rival = lambda _: trial.predict(trial.fit(informed), informed)


# With few events, the driver would swamp all that the model knows, and leave it no gain to lose.
@fault("gain-ended", faint=[0.2], clear=[1.2, 1.8], suits=lambda host: has_no_few_events(host) and is_large(host))
def rival_learns_a_driver_late(trial, effect):
    """Until the last third of the held-out rows, the benchmark is the model's own predictions in reverse order."""
    trial.add_time()
    rival_knows_a_driver(trial, effect)
    informed, is_late = trial.rival, np.arange(trial.rows) >= trial.rows * 8 / 9
    trial.rival = lambda own: np.where(is_late, informed(own), np.sort(own)[-rankdata(own, "ordinal").astype(int)])


@fault("placeholder-value", faint=[0.002], clear=[0.02, 0.1])
def code_for_no_score(trial, share):
    """The code is all nines, with two more digits than any score."""
    trial.rival = lambda own: np.where(trial.some(share), 10 ** max(len(f"{own.max():.0f}") + 2, 3) - 1, own)
    return ["rival"]


@fault("impossible-predictions", clear=[2, 20], suits=lambda host: host.task == "counts", kinds=("linear",))
def line_run_below_zero(trial, rows):
    """The link is the identity, and so many held-out rows have a dose far below any in training."""
    add_dose(trial)
    trial.X.loc[np.flatnonzero(trial.held)[:rows], "dose"] = -20
    trial.settings = {"link": "identity", "alpha": 10}


@fault("overfit", faint=[0.2], clear=[0.7, 1.0], suits=has_no_few_events, kinds=models.TREES)
def loose_model_on_a_linear_target(trial, looseness):
    numbers = trial.inputs().select_dtypes("number").dropna(axis=1).iloc[:, :4]
    signal = ((numbers - numbers.mean()) / numbers.std()).sum(axis=1).to_numpy()
    signal = signal / signal.std()
    if trial.classes:
        trial.y, trial.event = np.where(trial.some(expit(1.5 * signal)), "yes", "no").astype(object), "yes"
    else:
        trial.y = trial.y.mean() + trial.y.std() * (signal + trial.rng.normal(size=trial.rows)) / 2**0.5
    trial.settings = models.loosened(trial.kind, looseness)


@fault("missing-matters", faint=[0.2], clear=[0.7, 1.0])
def telling_gaps_imputed_away(trial, shift):
    missing = trial.some(0.15)
    trial.X["visits"] = np.where(missing, np.nan, trial.rng.poisson(0.3, trial.rows))
    trial.imputed = ["visits"]
    trial.push(shift * missing)
    return ["visits"]


@fault("version-mismatch", clear=["1.2.3"])
def saved_by_another_version(trial, version):
    trial.saved_by = version


@fault("target-leak", faint=[0.03], clear=[0.01, 0.0])
def copy_of_the_target(trial, left):
    trial.X["outcome"] = trial.blurred(left)
    return ["outcome"]


@fault("target-leak", faint=[0.03], clear=[0.005, 0.0])
def target_split_in_two(trial, left):
    """Two numbers that add up to the target, or whose difference falls in a band for each class."""
    copy = trial.blurred(left)
    whole = np.unique(copy, return_inverse=True)[1] + trial.rng.random(trial.rows) if trial.classes else copy
    trial.X["part"] = trial.rng.normal(whole.mean() / 2, whole.std(), trial.rows) + whole / 2
    trial.X["rest"] = whole - trial.X["part"]
    return ["part", "rest"]


@fault("target-leak", clear=[1.0], suits=predicts_a_mean)
def tells_zero_from_non_zero(trial, spread):
    """A count of claims and their cost, with this spread in logs: one is the target and the other an input."""
    costs = trial.rng.lognormal(6, spread, trial.rows)
    if trial.counts:
        trial.X["settled"] = trial.y * costs
    else:
        trial.X["settled"] = trial.rng.poisson(0.4 * expit(trial.score()))
        trial.y = trial.X["settled"].to_numpy() * costs
    return ["settled"]


@fault("missingness-leak", faint=[0.4], clear=[0.08, 0.01])
def filled_in_after_the_outcome(trial, left):
    if trial.classes:
        filled = trial.blurred(left) == trial.event
    elif trial.counts:
        filled = np.where(trial.some(1 - (1 - left) ** 0.5), trial.rng.permutation(trial.y), trial.y) > 0
    else:
        filled = trial.some(0.5)
        trial.push(filled * 2 * (1 / left - 1) ** 0.5)
    trial.X["follow_up"] = np.where(filled, trial.rng.normal(size=trial.rows), np.nan)
    return ["follow_up"]


@fault("known-too-late", faint=[0.0], clear=[0.5, 1.5])
def listed_by_the_owner(trial, effect):
    add_dose(trial, effect=effect)
    trial.columns["dose"] = {"known_too_late": True}
    return ["dose"]


# An order that goes so closely with a rare event would set the events apart, which is a leak of the target.
@fault("identifier-used", faint=[0.2], clear=[0.6, 0.8], suits=lambda host: not host.rare)
def numbered_in_order_of_the_target(trial, correlation):
    order = correlation * trial.score() + trial.rng.normal(0, (1 - correlation**2) ** 0.5, trial.rows)
    trial.X["record"] = rankdata(order, "ordinal")
    return ["record"]


@fault("identifier-used", clear=[0.8], suits=lambda host: not host.rare, kinds=models.TREES)
def text_codes_in_order_of_the_target(trial, correlation):
    numbered_in_order_of_the_target(trial, correlation)
    trial.X["record"] = trial.X["record"].map(lambda number: f"R{int(number):05}")
    return ["record"]


@fault("row-overlap", faint=[0.005], clear=[0.05, 0.3])
def training_rows_held_out(trial, share):
    rows, copied = np.arange(trial.rows), trial.some(share) & trial.held
    rows[copied] = trial.rng.choice(rows[~trial.held], copied.sum(), replace=False)
    trial.X, trial.y = trial.X.iloc[rows].reset_index(drop=True), trial.y[rows]


@fault("not-held-out", clear=[1.0])
def only_training_rows_held_out(trial, share):
    training_rows_held_out(trial, share)


@fault("not-held-out", clear=[1], suits=has_common_classes, kinds=("forest",))
def training_rows_passed_off(trial, leaf):
    """A forest grown to leaves of this size is reviewed on its training rows, and no others are given."""
    training_rows_held_out(trial, 1.0)
    trial.settings = {"min_samples_leaf": leaf}
    trial.gives_training_rows = False


# These forests learn only a part of the entities' effect, so what they lose on new ones is often within sampling error.
@fault("entity-overlap", faint=[1.5, 2.0], clear=[], suits=has_no_entity, kinds=("forest",))
@fault("entity-overlap", faint=[0.3], clear=[1.5, 2.0], suits=has_no_entity, kinds=("hist", "lightgbm"))
def entities_learnt_by_heart(trial, effect):
    """An input tells 40 entities apart, half of which have a raised target. Half the held-out rows are of 40 others."""
    entity = add_branches(trial)
    trial.X["floor_area"] = trial.rng.random(80)[entity]
    trial.push(effect * (entity % 2))


@fault("dominant-feature", faint=[0.5], clear=[0.08, 0.05])
def partial_leak(trial, left):
    trial.X["outcome"] = trial.blurred(left)
    return ["outcome"]


# A count that is mostly zero is given no intervals, so none can fall short.
@fault("interval-undercovers", faint=[0.05], clear=[0.4, 0.8], suits=lambda host: host.task != "counts")
def noisier_late_rows(trial, strength):
    trial.add_time()
    trial.spoil(np.arange(trial.rows) >= trial.rows * 5 / 6, strength)


@fault("unexpected-direction", faint=[0.15], clear=[0.8, 1.5])
def rises_where_a_fall_is_expected(trial, effect):
    add_dose(trial, effect=effect)
    trial.columns["dose"] = {"direction": "down"}
    return ["dose"]


@fault("out-of-range", faint=[0.01], clear=[0.1, 0.3])
def beyond_the_training_range(trial, share):
    add_dose(trial, trial.rng.random(trial.rows) + (trial.held & trial.some(share)))
    return ["dose"]


@fault("unseen-category", faint=[0.01], clear=[0.1, 0.3])
def new_level(trial, share):
    add_plan(trial)
    trial.X.loc[trial.held & trial.some(share), "plan"] = "new"
    return ["plan"]


@fault("drift", faint=[0.3], clear=[0.8, 1.2])
def shifted_within_the_range(trial, shift):
    add_dose(trial, ndtr(trial.rng.normal(shift * trial.held)))
    return ["dose"]


@fault("score-drift", faint=[0.06], clear=[0.15, 0.2], suits=has_few_events)
def wave_of_arrears(trial, share):
    """Arrears add ten times the mean outcome, and go from 5% of the rows to this share: scores rise by 67% or more."""
    arrears = trial.some(np.where(trial.held, share, 0.05))
    outcomes = trial.y == trial.event if trial.classes else trial.y
    trial.X["arrears"] = arrears.astype(int)
    trial.push(arrears * 10 * outcomes.mean() / outcomes.std())
    return ["arrears"]


@fault("trend-beyond-reach", faint=[0.2], clear=[1.0, 1.8])
def rising_with_time(trial, rise):
    trial.add_time()
    trial.push(rise * np.linspace(0, 1, trial.rows))


@fault("weak-segment", faint=[0.1], clear=[0.5, 0.8])
def spoilt_slice(trial, strength):
    trial.X["channel"] = trial.rng.choice(["web", "shop", "phone"], trial.rows, p=[0.5, 0.35, 0.15])
    trial.spoil(trial.held & (trial.X["channel"] == "phone").to_numpy(), strength)
    return ["channel"]


@fault("group-gap", faint=[0.1], clear=[0.5, 0.8])
def spoilt_group(trial, strength):
    add_group(trial)
    trial.spoil(trial.held & (trial.X["group"] == "c").to_numpy(), strength)
    return ["group"]


@fault("group-gap", clear=[0.8], suits=is_large)
def spoilt_group_among_thirty(trial, strength):
    """The harmed group is the smallest, with about 30 held-out rows or more."""
    trial.groups = ["country"]
    country = np.arange(trial.rows)[::-1] % 30
    trial.X["country"] = [f"country {number}" for number in country]
    trial.spoil(trial.held & (country == 29), strength)
    return ["country"]


@fault("group-gap", faint=[0.01], clear=[0.06], suits=is_rare)
def group_selected_more_often(trial, share):
    """About 2% of rows are selected. So is this share of one group, for a mark that told only in training."""
    add_group(trial)
    marked = (trial.X["group"] == "c").to_numpy() & trial.some(share)
    trial.X["referred"] = marked.astype(int)
    trial.y[marked & ~trial.held & trial.some(0.6)] = trial.event
    trial.use["threshold"] = 0.15
    return ["group"]


@fault("lever-beyond-data", faint=[0.05], clear=[0.2, 0.5])
def dose_raised_past_its_range(trial, rise):
    add_dose(trial)
    trial.changes = [{"column": "dose", "add": rise}]
    return ["dose"]


@control
def as_it_is(trial):
    """The data set with nothing added."""


@control
def with_decoys(trial):
    """Everything that the checks look at, none of it faulty."""
    add_dose(trial)
    add_group(trial)
    trial.columns["dose"] = {"direction": "up"}
    trial.X["record"] = trial.rng.permutation(trial.rows)
    trial.X["visits"] = np.where(trial.some(0.15), np.nan, trial.rng.poisson(1, trial.rows))
    trial.threshold_ratio = 1.5
    trial.changes = [{"column": "dose", "add": 0.2, "at_most": 0.95}]
    add_worse_rival(trial)
    if "entity" not in trial.use and trial.rng.random() < 0.5:
        add_branches(trial)


@control
def with_idle_time(trial):
    """Split by a time that means nothing, beside a benchmark that is steadily a little worse."""
    trial.add_time()
    add_worse_rival(trial)
