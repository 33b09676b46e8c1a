"""The routes. Each checks its limits, hands the work to a thread, and encodes the result."""
