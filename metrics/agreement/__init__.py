"""These modules measure how far raters agree with each other, and how far judges do."""
