"""Two papers on missing data, re-derived with the public interface."""
