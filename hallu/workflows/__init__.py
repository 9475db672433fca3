"""The verbs: each reads the store, computes, and writes back."""
