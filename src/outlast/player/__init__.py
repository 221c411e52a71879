"""Playing one scenario on one host, and settling its verdict."""
