"""The tuning cycle, from rollouts to the gate, without Django. docs/tuning.md gives the method."""
