"""Running one scenario on one host."""
