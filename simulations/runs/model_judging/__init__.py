"""What a model-judged run stores beside its events, and its agreement page."""
