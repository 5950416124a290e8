"""This package computes figures on raters, judges, detectors and audits, and does no I/O."""
