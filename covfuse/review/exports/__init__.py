"""A study's results as files: tables, plots, PDF and labels."""
