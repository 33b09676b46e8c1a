"""What a server holds and does between a route and the store: caches, threads and limits."""
