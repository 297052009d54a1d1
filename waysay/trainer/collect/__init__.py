"""Making Mechanical Turk tasks from a map, and reading their results."""
