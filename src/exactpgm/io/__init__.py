"""Files and other libraries' objects, to and from the library's types."""
