"""Its models are those that its migrations have made so far."""
