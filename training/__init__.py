"""Makes the ready-made detector's weights: `python -m training --help`."""
