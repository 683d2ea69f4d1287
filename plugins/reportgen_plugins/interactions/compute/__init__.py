"""The numbers: `pairs` measures joint effects, and `surface` tabulates one pair on a grid."""
