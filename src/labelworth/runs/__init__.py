"""A run is a value: its key, its record, and the code that it stands for."""
