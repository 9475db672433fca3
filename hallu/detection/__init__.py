"""From a response and its evidence to a verdict. Nothing here knows of a study."""
