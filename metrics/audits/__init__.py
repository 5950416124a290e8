"""These modules compute the estimates that blind audits give."""
