"""The ARPA text format, in which other toolkits exchange back-off models."""

import math

LN_10 = math.log(10)
CHARACTER_NAMES = {" ": "<space>", "\t": "<tab>", "\0": "<null>"}
"""The tokens of a model of characters that cannot stand in a file as they are."""
