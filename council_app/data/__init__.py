"""This package imports and exports data, and renames, excludes or removes what is stored."""
