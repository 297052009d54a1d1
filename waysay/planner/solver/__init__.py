"""The shortest course: A* in the product of free space and the automaton."""
