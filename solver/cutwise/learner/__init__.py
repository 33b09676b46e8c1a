"""Class probabilities from the known labels, behind one protocol."""
