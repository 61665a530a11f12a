"""Sizes past which input is refused at once. Each sits well above real use."""

MAX_SPEC_BYTES = 1_000_000
MAX_SPEC_DEPTH = 20
MAX_SPEC_VALUES = 100_000  # after aliases are expanded
MAX_COLUMNS = 5_000
MAX_SHEET_CELLS = 50_000_000
MAX_LEVELS = 50_000  # of one feature
MAX_GROUPS = 100  # of one sensitive attribute
MAX_INTERSECTION_GROUPS = 1_000
MAX_PROBABILITIES = 12  # columns of one attribute
MAX_CROSSED_PROBABILITIES = 24
MAX_SLICES = 250  # segments, periods or values of the recorded decision
MAX_GRID_POINTS = 500
MAX_JOBS = 256
MAX_MAGNITUDE = 1e50  # of a number in the table or from the model, so that its powers stay finite
