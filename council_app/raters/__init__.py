"""These modules rank the raters, and compare them and the gold with reference labels."""
