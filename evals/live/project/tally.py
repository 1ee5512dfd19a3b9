"""Add up a bank statement: python tally.py FILE"""

import csv
import sys
from decimal import Decimal


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [(date, text, Decimal(amount)) for date, text, amount in list(csv.reader(file))[1:]]


def total(rows):
    return sum(amount for _, _, amount in rows)


if __name__ == "__main__":
    print(total(read_rows(sys.argv[1])))
