"""The rules that say what a text file's lines and columns mean. `docs/command.md` lists them.

A rule either recognizes something that cannot be data, or raises an error that names the option
for each reading. None reinterprets a row because of how its numbers are distributed.
"""
