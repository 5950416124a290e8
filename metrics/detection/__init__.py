"""This package matches detections to gold, and computes the figures that follow.

Throughout, `truth` is the gold's boxes, and `detections` is a run's.
"""
