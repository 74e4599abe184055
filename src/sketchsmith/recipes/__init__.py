"""Recipes: a method picks the objective, and a preset picks networks, optimiser and augmentation."""
