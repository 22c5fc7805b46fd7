"""What a report or a replication folder holds, gathered for hubbub.report to write."""
