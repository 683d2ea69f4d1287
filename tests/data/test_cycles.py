import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import reportgen
from reportgen import Column, Plugin, Section, hookimpl, shared
from reportgen.columns import MISSING, RARE
from reportgen.data.cycles import CYCLES


def years(dates):
    return (dates - pd.Timestamp("2021-01-01", tz=dates.dt.tz)).dt.days / 365


def readings_of(model, X):
    readings = []

    class Probe(Plugin):
        title = "Probe"
        question = "What is the date read for?"

        @hookimpl
        def section(self, ctx):
            readings.extend(shared.date_reading(ctx, name) for name in X)
            return Section("Read.")

    reportgen.explain(model, X, plugins=[Probe()], strict=True)
    return readings


def reading_of(effect, rng, zone):
    hours = pd.to_timedelta(rng.integers(3 * 365 * 24, size=600), "h")
    X = pd.DataFrame({"at": pd.Timestamp("2021-01-01", tz=zone) + hours, "size": rng.normal(size=600)})
    parts = FunctionTransformer(lambda X: np.column_stack([effect(X["at"]), X["size"]]))
    model = make_pipeline(parts, LinearRegression()).fit(X, effect(X["at"]) + X["size"])
    date, size = readings_of(model, X)
    assert size.cycles == ()
    return date


@pytest.mark.parametrize(
    ("encoder", "cycles"),
    [
        (OneHotEncoder(handle_unknown="ignore"), []),
        (FunctionTransformer(lambda X: (pd.to_datetime(X["at"]).dt.day_of_week > 4).to_frame()), ["weekday"]),
    ],
)
def test_dates_as_text_have_a_cycle_only_if_the_model_reads_them_as_dates(rng, encoder, cycles):
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(20, size=600) * 11, "D")
    X = pd.DataFrame({"at": days.strftime("%Y-%m-%d")})
    model = make_pipeline(encoder, LinearRegression()).fit(X, days.day_of_week > 4)
    assert [cycle.name for cycle in readings_of(model, X)[0].cycles][:1] == cycles


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize(
    ("effect", "cycles", "follows_calendar", "main"),
    [
        (lambda at: 3.0 * (at.dt.hour > 16), ["hour"], False, "hour"),
        (lambda at: 3.0 * (at.dt.day_of_week > 4), ["weekday"], False, "weekday"),
        (lambda at: 3.0 * (at.dt.day > 24), ["day"], False, "day"),
        (lambda at: 3.0 * (at.dt.month > 9), ["month"], False, "month"),
        (years, [], True, None),
        (lambda at: 3 * years(at) + (at.dt.hour > 16), ["hour"], True, None),
    ],
)
def test_a_planted_cycle_is_found(rng, zone, effect, cycles, follows_calendar, main):
    reading = reading_of(effect, rng, zone)
    assert [cycle.name for cycle in reading.cycles] == cycles
    assert reading.follows_calendar == follows_calendar
    assert (reading.main and reading.main.name) == main


@pytest.mark.parametrize("stored", [lambda at: at, lambda at: at.dt.tz_localize("Asia/Tokyo"), lambda at: at.map(str)])
def test_a_value_is_shown_by_its_place_alone(stored):
    values = stored(pd.Series(pd.to_datetime(["2023-04-17 17:20"] * 5 + ["2023-05-02 03:00"])))
    column = Column("at", values)
    shown = [cycle.show(column, values[0]) for cycle in CYCLES]
    assert shown == ["17:00 to 17:59", "a Monday", "day 17 of the month", "a day in Apr"]
    assert {cycle.show(column, values[5]) for cycle in CYCLES} == {RARE}
    assert CYCLES[0].show(column, None) == MISSING
