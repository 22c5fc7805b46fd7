"""Labels that come in bulk: from a column, a file, or another project."""
