"""Background scoring: processes that take jobs from a DBOS queue."""
