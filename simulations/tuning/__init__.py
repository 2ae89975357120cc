"""Tuning: learning a playbook from rollouts, and keeping only what proves itself."""
