"""Each operation, declared once, and the jobs that are made of one."""
