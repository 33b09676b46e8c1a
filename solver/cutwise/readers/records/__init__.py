"""From a table with a row for each payment, review or log-in to a graph, and to more rows."""
