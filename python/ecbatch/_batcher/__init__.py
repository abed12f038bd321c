"""Single requests, answered by batch calls."""
