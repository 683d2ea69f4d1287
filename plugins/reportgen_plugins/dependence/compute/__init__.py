"""The numbers of the dependence section. `study.study_of` puts them together."""
