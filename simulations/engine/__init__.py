"""The world, the rule judge and the one loop, without Django."""

# Raise it whenever the same config would give other events.
ENGINE_VERSION = 1
