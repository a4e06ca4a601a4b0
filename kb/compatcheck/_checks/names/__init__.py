"""Names that a release of a library lacks, by the history of that library."""
