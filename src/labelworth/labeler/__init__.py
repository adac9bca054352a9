"""The page on which an expert labels."""
