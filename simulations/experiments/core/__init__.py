"""The step from a state and a round's data to the next state. Only `step` needs the forests and trees."""
