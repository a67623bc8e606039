"""The searches. Each takes a problem and returns an outcome; none reads a file or prints."""
