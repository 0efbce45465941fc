"""The database: its tables, and the queries on each. Callers own the transactions."""
