"""What a running step or probe works with: `Context`, and the objects behind it."""
