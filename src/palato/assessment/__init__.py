"""Which sounds of the words that were asked for were off, and how."""
