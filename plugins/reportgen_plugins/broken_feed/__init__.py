"""Is a column stuck, newly empty, in another unit or full of new levels?"""

from reportgen import Monitoring, Plugin, Section, Skip, hookimpl
from reportgen_plugins.broken_feed import findings
from reportgen_plugins.broken_feed.compute import faults_in


class BrokenFeed(Plugin):
    """Looks for changes that a fault in a feed would make, and a change in the population would not."""

    title = "Feeds"
    question = "Do the columns still arrive as they did?"
    position = 100

    @hookimpl
    def monitoring_section(self, monitoring: Monitoring) -> Section:
        if not monitoring.whole.columns:
            raise Skip("The new rows have none of the signed report's columns.")
        faults = faults_in(monitoring)
        section = Section(
            findings.summary(monitoring, faults),
            [findings.table(monitoring, faults)],
            findings.raised(monitoring, faults),
            gaps=findings.gaps(monitoring, faults),
            methods=findings.methods(monitoring),
        )
        for fault in faults:
            if fault.matters:
                for window in (monitoring.whole, *fault.windows):
                    monitoring.broken_feeds.setdefault(window, set()).add(fault.name)
        return section
