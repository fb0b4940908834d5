"""Gaussian mixtures, their feature transforms, and the stages that train them."""
