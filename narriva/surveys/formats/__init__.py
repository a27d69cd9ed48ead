"""One small reader for each format. Each records what its format tells about a column; inference decides the rest.

A tool that exports a wide table needs only a declaration: see `tool.py`.
A new reader is listed in `TABLE_READERS`, in `narriva/surveys/reading.py`.
"""
