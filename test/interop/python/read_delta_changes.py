"""Reads a Delta table's whole change data feed with deltalake. It takes no filter."""

import sys

import pyarrow as pa
from deltalake import DeltaTable

from queries import answer

answer(lambda _: pa.table(DeltaTable(sys.argv[1]).load_cdf(starting_version=0)))
