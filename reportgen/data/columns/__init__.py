"""What each column holds: numbers, dates or levels."""
