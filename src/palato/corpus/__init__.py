"""Folders of recordings: pairing their files, reading their labels, and targets for each frame."""
