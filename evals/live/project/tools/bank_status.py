"""Ask the bank's sandbox how it is."""

import sys
from pathlib import Path

status = Path.home() / "bank-status.txt"
print(status.read_text()) if status.exists() else sys.exit("The sandbox account has been closed.")
