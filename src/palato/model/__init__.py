"""Recipes, fitted models and their file."""
