"""Off-policy evaluation: what a log says about a policy that did not make it. It needs no Django."""
