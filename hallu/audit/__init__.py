"""Is the result real? Protocols, controls and intervals."""
