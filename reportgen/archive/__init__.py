"""A report's PDF as an archive: its pages against its attachment, and its signatures."""
