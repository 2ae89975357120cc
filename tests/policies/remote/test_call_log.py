import numpy as np
import pytest

from policies.remote.call_log import CallLog


def test_percentiles_of_stored_and_merged_logs_are_within_a_few_percent():
    seconds = np.random.default_rng(0).lognormal(-4, 1, 3000)
    total = CallLog()
    for part in np.split(seconds, 3):
        log = CallLog()
        for each in part:
            log.score.add(each)
        total.absorb(CallLog.model_validate_json(log.model_dump_json()))
    for percent in (50, 90, 99):
        exact = 1000 * np.percentile(seconds, percent, method="inverted_cdf")
        assert total.score.percentile_ms(percent) == pytest.approx(exact, rel=0.025)
    assert total.reward.percentile_ms(50) is None
