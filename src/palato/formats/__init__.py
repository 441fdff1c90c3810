"""Reading and writing files. Nothing here knows of phones, palates or models."""
