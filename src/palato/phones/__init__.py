"""Labels in any alphabet to IPA, and IPA to articulatory features. The tables are in `data/`."""
