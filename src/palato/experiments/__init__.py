"""The two papers' experiments, built from the same pipeline as everything else."""
