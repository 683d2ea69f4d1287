"""Explainable boosting machines, whose adapter comes from an installed plugin."""

from tests.zoo.common import as_counts, case, fit_case, relevel, sample_data, small_ebm


@case
def ebm_pairs_with_gaps():
    """A pair has coarser bins than its columns' own terms, and gaps and unseen levels have bins of their own."""
    model = small_ebm("Classifier", interactions=[(1, 3), (0, 2)])
    return relevel(fit_case(model, *sample_data("binary", nan=True, city=True), "binary"), unseen=True)


@case
def ebm_multiclass():
    """Each term has a score for each class."""
    return fit_case(small_ebm("Classifier"), *sample_data("multiclass"), "multiclass")


@case
def ebm_poisson():
    """The terms add up to the log of the prediction."""
    X, score = sample_data()
    return fit_case(small_ebm(objective="poisson_deviance", interactions=[(1, 2)]), X, as_counts(score))
