"""What people do with a finished audit: judge it, gate on it, verify it and compare it."""
