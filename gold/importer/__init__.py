"""The importer joins, sizes, checks and merges what the readers found, and stores it as cases."""
