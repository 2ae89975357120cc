"""`make bench`: speed, memory and storage, measured on real processes in throwaway homes."""
