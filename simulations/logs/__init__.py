"""Real logs: holding a policy, and the simulator, against what people did."""
