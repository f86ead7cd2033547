"""Worker processes: starting them cheaply, talking to them, and making sure that none outlives the run."""
