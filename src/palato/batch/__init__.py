"""Files and folders to a folder of results."""
