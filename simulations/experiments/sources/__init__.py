"""Where an experiment's rounds come from: simulated visitors, or files about real ones."""
