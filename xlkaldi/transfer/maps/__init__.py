"""The ways to find a phone map."""
