"""The tuning cycle, from rollouts to the gate, without Django. docs/tuning-method.md gives the method."""
