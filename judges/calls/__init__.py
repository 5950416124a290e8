"""These modules wrap every call to a judge in retries, a budget, limits and recording."""
