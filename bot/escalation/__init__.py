"""Gets an outage to someone who is awake. It follows the cases' state, and changes none of it."""
