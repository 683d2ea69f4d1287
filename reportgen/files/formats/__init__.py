"""The kinds of table file. Each gives its column names and its cells, and leaves their meaning to `cells`."""
