"""The numbers of the extrapolation section. `causes.investigate` puts them together."""
