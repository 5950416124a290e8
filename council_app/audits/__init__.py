"""Blind audits measure the errors in the gold, and a detector's recall."""
