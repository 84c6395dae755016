"""Stand-ins for programs that no package registry offers."""
