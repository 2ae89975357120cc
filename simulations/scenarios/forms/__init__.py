"""Forms only parse: `Scenario` decides what is allowed."""
