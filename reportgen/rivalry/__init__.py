"""A model's answers against a rival's, on the same rows."""

from reportgen.rivalry.answers import FEWEST_TO_CHART, FEWEST_TO_JUDGE, STRICT_ALPHA, Answers
from reportgen.rivalry.benchmark import Benchmark, benchmark_of
from reportgen.rivalry.lead import SMALLEST_LEAD, Lead, lead_over

__all__ = [
    "FEWEST_TO_CHART",
    "FEWEST_TO_JUDGE",
    "SMALLEST_LEAD",
    "STRICT_ALPHA",
    "Answers",
    "Benchmark",
    "Lead",
    "benchmark_of",
    "lead_over",
]
