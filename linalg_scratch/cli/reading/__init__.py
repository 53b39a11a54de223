"""The commands' one reader. Libraries decode and parse, and `rules` decides what the cells mean.

`sources` turns a file into an array, a typed frame or text, and `delimited` splits text into cells.
`tables` and `edges` apply the rules to those. The commands call `matrices` and `graphs`.
"""
