"""Moved to `palato.publishing`."""

from palato.publishing import Writer, publish, table, text

__all__ = ["Writer", "publish", "table", "text"]
