"""The findings keep their published standard."""

import pytest
from threadpoolctl import threadpool_limits

from tests.testbed.running import LEAST_FOUND, MOST_ALARMED, by_code, rates, run_trials


@pytest.mark.long
def test_clear_faults_are_found_and_sound_models_left_alone():
    with threadpool_limits(1):
        records = list(run_trials(seed=301))
    found, alarmed = rates(records)
    assert found >= LEAST_FOUND and alarmed <= MOST_ALARMED, by_code(records)
