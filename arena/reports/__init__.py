"""Results for people.

A view is a function that yields the parts of a result's report, the answer first: text, tables and charts.
`terminal` prints the parts, and `page` sets the same parts as HTML, for a file or a notebook. A part that is
itself an iterator of parts is for a page alone, so the terminal never spends time on it.
"""
