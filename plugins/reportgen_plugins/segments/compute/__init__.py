"""Each row's `errors`, the search for weak `slices` and their `verdicts`, the named `groups` and their `gaps`."""
