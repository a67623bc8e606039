"""From files, frames and options to the library's own types."""
