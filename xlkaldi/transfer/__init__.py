"""Borrowing from other languages: sources, phone maps and mapped models."""
