"""evidently's test of each column for drift, with its default settings."""


def prepare(reference, current):
    try:
        from evidently import Report
        from evidently.presets import DataDriftPreset
    except ImportError:  # before 0.7
        from evidently.metric_preset import DataDriftPreset
        from evidently.report import Report

    def check():
        Report([DataDriftPreset()]).run(reference_data=reference, current_data=current)

    return check
