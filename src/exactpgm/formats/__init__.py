"""Files in and out, a format to a module. Formats know nothing of engines."""
