"""Measuring. The calling process plans rounds and keeps the journal, and never loads torch or a plugin; workers
run the cases, so that a crash or a hang costs one case."""
