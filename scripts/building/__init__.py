"""The steps that rebuild the bundled models; `scripts/build_models.py` runs them in order."""
