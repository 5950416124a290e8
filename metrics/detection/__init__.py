"""This package matches detections to gold, and computes the figures that follow.

Throughout, `truth` is the gold's boxes and `found` is the detections.
"""
