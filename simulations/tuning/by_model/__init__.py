"""Language models in tuning: one that proposes the edits, and one that is the policy."""
