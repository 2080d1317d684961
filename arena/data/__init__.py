"""Tables of forecasts. Import `loading` only to read one, since it imports Polars, which is slow."""

from .dataset import Dataset
from .files import read_text
from .writing import TABLE_SUFFIXES, write_table
