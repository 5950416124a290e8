"""This package holds the formats, the importer, the store, predictions and releases."""
