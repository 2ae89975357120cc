"""The statistical model of an experiment. It knows only arrays, in which arm 0 is the control."""
