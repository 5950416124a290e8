"""Each module here reads one annotation format."""
