"""This package parses and writes annotation formats, and uses no database.

On the way in, `sources` lists a PATH's files and `detect` tells their format. `entries` then runs
that format's reader and the checks that all formats share, and hands the result to `gold.importer`.
The way out is in `writers`.
"""
