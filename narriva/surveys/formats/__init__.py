"""One small reader for each format. Each says what its format tells about a column, and leaves the rest open."""
