"""What each rule adds to a spec, and the table of what it asks for."""
