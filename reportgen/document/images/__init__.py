"""Other people's pictures, read into a form that every format can show safely."""
