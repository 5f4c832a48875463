"""The limits of docs/limits.md at their edges, fairness between tenants, growth, and faults."""
