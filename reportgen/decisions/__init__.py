"""From a model to single decisions: one case's page, and reasons for every row of a table."""
