"""Tables of forecasts, from files as people save them or from memory, and the safe writing of files."""

from arena.data.dataset import Dataset
from arena.data.files import read_text, replacing
from arena.data.formats import TABLE_SUFFIXES, write_table
from arena.data.loading import load, load_series

__all__ = ["TABLE_SUFFIXES", "Dataset", "load", "load_series", "read_text", "replacing", "write_table"]
