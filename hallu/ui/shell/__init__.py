"""What every page stands on: navigation, caching and feedback."""
