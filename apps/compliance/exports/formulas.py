import re

# Spreadsheets skip spaces and control characters first, and some read the full-width signs as the plain ones.
starts_like_formula = re.compile(r"[\s\x00-\x1f\ufeff]*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]").match
