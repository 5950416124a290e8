"""This package reads detectors' predictions, and stores them as runs."""
