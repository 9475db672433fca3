"""Tables of responses: reading, mapping, splitting, public data sets."""
