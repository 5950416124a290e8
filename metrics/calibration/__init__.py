"""These modules plant faults with known answers, and grade the judges on them."""
