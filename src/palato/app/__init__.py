"""The local page. It keeps its work in a folder that is an ordinary corpus; `folder.py` draws the layout."""
