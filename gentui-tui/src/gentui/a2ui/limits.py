"""How much of a surface is worked out. docs/guides/surfaces.md states these."""

MAX_COMPONENTS = 20_000
"""Counting each copy that a template makes."""
MAX_ROWS = 2_000
"""Of one template, and the options of one picker."""
MAX_PLUGIN_WIDGETS = 100
MAX_DEPTH = 32
MAX_CHARACTERS = 1_000_000
"""Of all the values that a surface shows or computes with."""
MAX_CALLS = 20_000
MAX_CALLS_IN_ONE_VALUE = 200
MAX_DECIMALS = 20
MAX_PATH_CHARACTERS = 500
MAX_PATTERN_CHARACTERS = 1_000
MAX_PATTERN_REPEATS = 50_000
"""How far a pattern may grow when its counted repeats are written out, which is what compiling it does."""
PATTERN_SECONDS = 0.02
ALL_PATTERNS_SECONDS = 0.2
"""For one update or one key. Many rows could each take just less than one match may."""
