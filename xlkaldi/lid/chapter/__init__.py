"""The systems of the thesis's chapter 9, and the phone recognisers that they share."""
