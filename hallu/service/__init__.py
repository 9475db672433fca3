"""`hallu serve`: the check over HTTP."""
