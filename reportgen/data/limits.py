"""The sizes beyond which reportgen refuses at once, rather than run out of time or memory later."""

MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
MAX_LEVELS = 1_000_000

# A table that is read whole, as it lies on disk. Streamed text and Parquet files have no limit.
MAX_FILE_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000
