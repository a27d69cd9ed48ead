"""One small reader for each format. Each records what its format tells about a column; inference decides the rest.

A new reader is listed in `TABLE_READERS`, in `narriva/surveys/reading.py`.
"""
