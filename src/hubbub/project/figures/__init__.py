"""A task's figures as numbers, corrected by its audit, and the record of what they rest on."""
