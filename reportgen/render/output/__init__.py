"""Writes a document as HTML, PDF or mail."""
