"""Pictures, pages and printed sheets."""
