"""Why one person got an output, and what would change it; and the same in summary for an audit."""
