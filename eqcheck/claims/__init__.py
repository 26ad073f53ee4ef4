"""From a claim to its verdict: each reading is falsified, and the one that stands is proved or repaired."""
