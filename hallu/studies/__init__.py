"""Workspaces, studies and their verbs: the only code that joins the store to the rest."""
