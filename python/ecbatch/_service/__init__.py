"""`ecbatch serve`, and its client."""
