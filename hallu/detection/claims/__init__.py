"""Reading an answer as a person does: what it claims, and what the source says on each claim.

Nothing here runs a model.
"""

from hallu.detection.claims.finding import Claim, asserts_something, find_claims

__all__ = ["Claim", "asserts_something", "find_claims"]
