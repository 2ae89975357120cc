"""What is stored about a run. Reading these formats never needs the engine."""
