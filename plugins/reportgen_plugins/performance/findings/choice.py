"""Which findings are raised, so that one cause gives one."""

from reportgen import Context, Finding
from reportgen_plugins.performance.compute.calibration import Reliability
from reportgen_plugins.performance.compute.contest import Contest, only_level_is_off
from reportgen_plugins.performance.compute.evaluation import Evaluation
from reportgen_plugins.performance.compute.periods import ByPeriod
from reportgen_plugins.performance.findings import impossible, levels, outliers, own_headline, rivals, rows


def one_for_each_cause(
    ctx: Context,
    results: Evaluation,
    contest: Contest,
    reliability: Reliability | None,
    calibration_limit: float,
    by_period: ByPeriod,
) -> list[Finding | None]:
    no_better = rivals.no_better(ctx, results, contest)
    beaten = rivals.worse_than_benchmark(ctx, results)
    capped = rows.capped_target(ctx)
    ruled_out = impossible.impossible_predictions(ctx, results)
    if not_held_out := rows.not_held_out(ctx, results.rows):
        # A model that loses on its own rows is worse still on others.
        return [not_held_out, ruled_out, no_better, beaten, capped]

    overfit = rivals.overfit(ctx, results, contest)
    biased = levels.biased(ctx, results, by_period.table)
    if no_better and biased and not only_level_is_off(results):
        biased = None
    faults = [no_better, overfit, biased, levels.off_its_quantile(ctx, results, calibration_limit)]
    if not _any_warning(faults):  # each would also put the probabilities out, or the squared error
        faults += [levels.miscalibrated(ctx, reliability, calibration_limit), rivals.negative_r2(ctx, results)]
    if not any(faults):
        faults.append(
            levels.somewhat_off(ctx, results, reliability)
            or levels.off_in_a_band(ctx, results)
            or levels.off_in_slope(reliability)
        )
    if not _any_warning([*faults, beaten]):
        faults.append(rivals.worse_than_linear(ctx, results, contest))
    if not no_better:
        faults.append(own_headline.no_better(ctx, results))
    dominant = [outliers.in_training(ctx), outliers.in_error(ctx, results), outliers.wild_prediction(ctx, results)]
    dominant.append(outliers.in_entities(ctx, results))
    ended = rivals.gain_ended(ctx, by_period.lapse)
    return [ruled_out, *faults, beaten, ended, rows.entity_overlap(ctx, results), capped, *dominant]


def _any_warning(findings: list[Finding | None]) -> bool:
    return any(finding and finding.level != "note" for finding in findings)
