"""Long work: progress, cancelling and resuming."""
