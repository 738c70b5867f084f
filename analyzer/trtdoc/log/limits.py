"""Bounds on what is read, each well above real use. `docs/logs.md` states them."""

LINE_BYTES = 64 << 10
"""A longer line keeps its two ends and its first error."""
PREFIXES = 64
"""Past this many on one line, the rest of it is plain text."""
EVENT_LINES = 80
"""Lines joined into one message."""
NODE_ITEMS = 200
"""Inputs, outputs and attributes kept of one node."""
DECOMPRESSED_BYTES = 16 << 30
COMPRESSION_RATIO = 400
RATIO_FROM = 4 << 20
"""Compressed data is refused once it has grown past this size at more than that ratio. Real logs reach about 30."""
ARCHIVE_RATIO_FROM = 1 << 30
"""The same for an archive of many logs, which are so alike that together they shrink far more."""
STRING_BYTES = 16 << 20
"""Of a line that holds a whole log as one string."""
NOTEBOOK_BYTES = 256 << 20
ZIP_FILES = 10_000
