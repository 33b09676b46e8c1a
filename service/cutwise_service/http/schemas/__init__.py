"""What requests and replies hold. Most replies are the library's own result classes."""
