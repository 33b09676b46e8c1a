"""The HTTP interface: routes, what they take and give, and who may call them."""
