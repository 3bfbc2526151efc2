"""Finds the data inside a tool's result, and describes it without changing it.

`read_result` gives the value and what it was wrapped in. `summary_of` and `table_of` describe a value, and `text_of`
writes one on a line. None of them marks control characters in a string: that is for whoever shows it.
"""

from gentui.reading.results.shapes import ResultTable as ResultTable
from gentui.reading.results.shapes import summary_of as summary_of
from gentui.reading.results.shapes import table_of as table_of
from gentui.reading.results.values import Bare as Bare
from gentui.reading.results.values import Object as Object
from gentui.reading.results.values import Value as Value
from gentui.reading.results.wrappers import Result as Result
from gentui.reading.results.wrappers import data_in as data_in
from gentui.reading.results.wrappers import read_result as read_result
from gentui.reading.results.writing import indented_text as indented_text
from gentui.reading.results.writing import key_text as key_text
from gentui.reading.results.writing import text_of as text_of
