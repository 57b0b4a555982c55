"""The sizes past which input is refused. docs/limits.md states them for users."""

MAX_NET_BYTES = 256 * 2**20  # after decompression
MAX_STATES = 10_000
MAX_PARENTS = 1_000  # of a noisy-max node; tables meet MAX_TABLE_PARENTS first
MAX_TABLE_PARENTS = 31  # a table is an array with an axis for each
MAX_TABLE_ENTRIES = 2**25
MAX_NET_ENTRIES = 2**27
MAX_NESTING = 100
MAX_CASES = 2**53  # the sum of a source's weights: whole numbers are exact in a float up to here
MAX_LINE_BYTES = 16 * 2**20  # of a line of a data file
MAX_COLUMNS = 100_000
MAX_FOLDER_ENTRIES = 20_000  # in and below a folder of Parquet files; a half-typed path may name a whole disk
MAX_WORKBOOK_BYTES = 2**30  # after decompression
MAX_ZIP_BYTES = 2**32  # of the table in a zip file, after decompression
MAX_SHEET_CELLS = 50_000_000
MAX_SPARSE_CELLS = 6_000_000  # of a sheet in which less than one cell in SPARSE_RATIO is filled
SPARSE_RATIO = 20
MAX_SLICES = 1_000
MAX_CROSSED_CELLS = 2**26  # of the counts of one family against one other column
MAX_STATE_PAIRS = 2**22  # of two columns that are tested against each other
MAX_INFERENCE_ENTRIES = 2**28  # numbers that exact inference may span in one step, or hold at once
MAX_IMPORTED_STATES = 1_000_000  # of all nodes together, in another tool's file, which may give only their number
MAX_EXPORTED_ENTRIES = 2**22  # of all tables together, written out in full for another tool
MAX_ANSWERS = 10_000  # that the bare terms of one query may stand for
MAX_DRAWN = 2_000  # nodes, and links, in one picture
MAX_COORDINATE = 100_000  # of a place in a layout, either way from 0
