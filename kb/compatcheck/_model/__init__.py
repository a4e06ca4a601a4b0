"""The pure core: clauses, facts, records, and the evaluator that joins them. No file or process is touched here."""
