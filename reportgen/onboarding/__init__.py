"""Getting started: a first spec, and a quick check of one."""
